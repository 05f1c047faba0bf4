"""Records what Ansible makes of each template in a file of cases.

    python3 record.py ansible-cases.json

Add a case with only its "template", then run this. It needs ansible-core; the tests do not.
"""

import copy
import json
import sys

from ansible.release import __version__
from ansible.template import Templar

with open(sys.argv[1], encoding="utf-8") as file:
    suite = json.load(file)

for case in suite["cases"]:
    case.pop("output", None)
    case.pop("error", None)
    templar = Templar(loader=None, variables=copy.deepcopy(suite["vars"]))
    try:
        case["output"] = templar.do_template(
            case["template"], escape_backslashes=case.get("isParameter", False), convert_data=False
        )
    except Exception:
        case["error"] = True

suite["oracle"] = f"ansible-core {__version__}"
with open(sys.argv[1], "w", encoding="utf-8") as file:
    json.dump(suite, file, ensure_ascii=False)
