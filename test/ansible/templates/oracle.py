"""Says what Ansible makes of templates. Reads {vars, folder, cases}, and prints a result a case."""

import copy
import json
import signal
import sys
import warnings

import yaml
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.conditional import Conditional
from ansible.template import Templar
from ansible.template.native_helpers import ansible_eval_concat


def as_file(templar, source):
    return {"text": templar.do_template(source, escape_backslashes=False)}


def without_tuples(data):
    if isinstance(data, (list, tuple)):
        return [without_tuples(item) for item in data]
    if isinstance(data, dict):
        return {key: without_tuples(item) for key, item in data.items()}
    return data


def as_parameter(templar, source):
    text = templar.template(source, convert_data=False)
    text = "" if text is None else str(text)
    if text.strip() in ("True", "False"):
        return {"text": text, "data": str(templar.template(source))}
    try:
        # Ansible reads the text for a value before it puts the last newline back.
        read = text.removesuffix("\n") if source.endswith("\n") else text
        value = ansible_eval_concat([read])
        return {"text": text, "data": text if isinstance(value, str) else str(without_tuples(value))}
    except TypeError:
        return {"text": text}


def as_condition(templar, source):
    condition = Conditional(loader)
    condition.when = [source]
    return {"text": str(condition.evaluate_conditional(templar, templar.available_variables))}


def watched_dump(*args, dump=yaml.dump, **options):
    """Notes an anchor, which a later filter may hide."""
    text = dump(*args, **options)
    if "&id001" in text:
        result["wroteAnchor"] = True
    return text


def give_up(*_):
    raise TimeoutError("a generated pattern can keep Python busy for hours")


CPU_SECONDS_A_CASE = 10
USES = {"file": as_file, "parameter": as_parameter, "condition": as_condition}

signal.signal(signal.SIGVTALRM, give_up)
yaml.dump = watched_dump
warnings.simplefilter("ignore")
request = json.load(sys.stdin)
loader = DataLoader()
loader.set_basedir(request["folder"])
templar = Templar(loader)
templar.environment.loader.searchpath.append(request["folder"] + "/templates")

results = []
for case in request["cases"]:
    templar.available_variables = copy.deepcopy(request["vars"])
    result = {}
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS_A_CASE)
    try:
        result.update(USES[case["use"]](templar, case["source"]))
    except Exception as error:
        result["error"] = str(error)
    results.append(result)
signal.setitimer(signal.ITIMER_VIRTUAL, 0)
json.dump(results, sys.stdout)
