#!/usr/bin/env python3
"""damage.py COUNT FOLDER FILE...: writes COUNT copies of each file, each with a few bytes wrong."""

import random
import sys
from pathlib import Path


def main() -> None:
    count, folder = int(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir()
    chance = random.Random(1)
    for original in map(Path, sys.argv[3:]):
        for number in range(count):
            data = bytearray(original.read_bytes())
            for _ in range(chance.randint(1, 8)):
                data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
            (folder / f"{original.name}.{number}.co").write_bytes(data)


if __name__ == "__main__":
    main()
