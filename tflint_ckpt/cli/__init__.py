"""The command line. A command imports the analysis when it runs, so `--help` is quick."""

import logging
import os
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from tflint_ckpt.cli.check import check
from tflint_ckpt.cli.console import LogPrinter, notify
from tflint_ckpt.cli.diff import diff
from tflint_ckpt.cli.lock import lock
from tflint_ckpt.cli.progress import StatusLine
from tflint_ckpt.cli.remap import remap
from tflint_ckpt.cli.rule import rule
from tflint_ckpt.cli.server import server
from tflint_ckpt.cli.variables import variables
from tflint_ckpt.cli.why import why
from tflint_ckpt.core.bugs import request_for_report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.host import Host, host
from tflint_ckpt.core.version import __version__

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_HELP_OPTIONS = ["-h", "--help"]
_COULD_NOT_CHECK = 2
_INTERRUPTED = 130


class _Program(click.Group):
    """Makes `check` the default command, and keeps exit code 1 for findings alone."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_completing = ctx.resilient_parsing and not args
        if not is_completing and not {*args[:1]} & {*self.commands, *_HELP_OPTIONS, "--version"}:
            args = ["check", *args]
        # A quoted run that starts with -m would be taken for an option.
        args = [f"python {word}" if word.startswith("-m ") else word for word in args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        own = super().shell_complete(ctx, incomplete) or check.shell_complete(ctx, incomplete)
        return own or [CompletionItem(incomplete, type="file")]

    def invoke(self, ctx: click.Context) -> Any:
        status = StatusLine()
        before = host.set(_host(status))
        ctx.call_on_close(lambda: host.reset(before))
        log, printer = logging.getLogger("tflint_ckpt"), LogPrinter(status)
        log.addHandler(printer)
        ctx.call_on_close(lambda: log.removeHandler(printer))
        try:
            result = super().invoke(ctx)
            if not printer.has_errors:
                return result
        except (click.ClickException, click.exceptions.Exit):
            if not printer.has_errors:
                raise
        except KeyboardInterrupt:
            raise click.exceptions.Exit(_INTERRUPTED) from None
        except UsageError as error:
            notify(str(error))
        except Exception as error:
            notify(request_for_report(error))
        raise click.exceptions.Exit(_COULD_NOT_CHECK)


@click.group(
    cls=_Program,
    commands=[check, diff, lock, remap, rule, server, variables, why],
    context_settings={"help_option_names": _HELP_OPTIONS},
)
@click.version_option(__version__, message="tflint-ckpt %(version)s")
def main() -> None:
    """Find TensorFlow checkpoint restore faults from source, without running it.

    The default command is check: `tflint-ckpt src/` lints src/, and `tflint-ckpt check --help`
    lists the options.
    """


def _host(status: StatusLine) -> Host:
    can_draw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return Host(owns_process=True, doing=status.doing if can_draw else nullcontext)
