import re
import runpy
from pathlib import Path

import pytest

from tflint_ckpt.rules import all_rules
from tflint_ckpt.rules.shared.rule import Rule

GENERATOR = Path(__file__).parents[2] / "scripts" / "generate_rules_page.py"


def test_the_rules_page_is_current() -> None:
    script = runpy.run_path(str(GENERATOR))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page == script["render"](), "run scripts/generate_rules_page.py"


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.code)
def test_a_manual_has_the_usual_sections(rule: Rule) -> None:
    sections = re.findall(r"^## (.*)", rule.manual, re.MULTILINE)
    assert {"Why it matters", "Example", "Use instead"} <= set(sections)


def test_codes_and_names_are_unique() -> None:
    words = [word for rule in all_rules() for word in (rule.code, rule.name)]
    assert len(words) == len(set(words))
