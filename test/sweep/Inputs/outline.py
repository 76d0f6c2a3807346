"""Prints the reports in the given folders, one line for each check, kernel and finding."""

import json
import sys
from pathlib import Path
from typing import Any


def outcome(part: dict[str, Any]) -> str:
    truncated = " truncated" if part["diagnostics_truncated"] else ""
    return (
        f"{part['state']} {part['verdict']} findings={len(part['findings'])}{truncated}"
        f" reason={part['reason']}"
    )


for folder in sys.argv[1:]:
    report = json.loads(Path(folder, "sanitizer_report.json").read_text())
    print(f"{Path(folder).name}: {report['overall_verdict']} {report['execution_status']}")
    for check in report["checks"]:
        print(f"check {check['sanitizer']}: {outcome(check)}")
        for kernel in check["kernel_results"]:
            print(f"kernel {kernel['identity']['name']}: {outcome(kernel)}")
        for finding in check["findings"]:
            print(f"finding {finding['metadata'].get('detector', 'static')}: {finding['message']}")
