"""`rule`: the manual of the rules."""

from pathlib import Path

from tflint_ckpt.cache.store import cache_folder
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.version import __version__
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.rules import all_rules, matching


def rule(code: str | None) -> str:
    """The pages of the rules that match `code`, or else a table of all rules."""
    if code is not None:
        return "\n".join(each.page for each in matching(code))
    width = max(len(each.name) for each in all_rules())
    return "".join(
        f"{each.code}  {each.name:{width}}  {each.severity.value:7}  {each.summary}\n"
        for each in all_rules()
    )


def page_file(code: str) -> Path | None:
    """Write a rule's page to the user's cache folder, if that can be, for an editor to link to."""
    page = Path(cache_folder(), "rules", __version__, f"{code}.md")
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(page, rule(code).encode())
    except (OSError, UsageError):
        return None
    return page
