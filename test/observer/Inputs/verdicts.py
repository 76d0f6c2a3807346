#!/usr/bin/env python3
"""verdicts.py REPORT: prints each kernel that ran, and the codes of its findings."""

import json
import sys
from pathlib import Path

[check] = json.loads(Path(sys.argv[1]).read_text())["checks"]
assert check["state"] == "ran", check["reason"]
for kernel in (coverage["object_id"] for coverage in check["coverage"]):
    codes = {found["code"] for found in check["findings"] if found["kernel_name"] == kernel}
    print(f"{kernel}:", *sorted(codes))
