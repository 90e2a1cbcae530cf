"""`tflint-ckpt rule`"""

import click

from tflint_ckpt.cli import console


@click.command()
@click.argument("code", required=False)
def rule(code: str | None) -> None:
    """Show a rule's manual page, or list the rules.

    CODE is a code such as CKP101, a prefix such as CKP1, or a rule's name.
    """
    from tflint_ckpt.rules import all_rules, matching

    if code is not None:
        console.show("\n".join(each.page for each in matching(code)))
        return
    rules = all_rules()
    width = max(len(each.name) for each in rules)
    for each in rules:
        console.show(f"{each.code}  {each.name:{width}}  {each.severity.value:7}  {each.summary}\n")
