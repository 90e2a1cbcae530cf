"""`tflint-ckpt rule`"""

import click

from tflint_ckpt.cli import console


@click.command()
@click.argument("code", required=False)
def rule(code: str | None) -> None:
    """Show a rule's manual page, or list the rules.

    CODE is a code such as CKP101, a prefix such as CKP1, or a rule's name.
    """
    from tflint_ckpt.commands import rule as command

    console.show(command.rule(code))
