"""What the client says that it can do."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from lsprotocol import types


@dataclass(frozen=True)
class Client:
    encoding: str = "utf-16"
    """The unit in which columns are counted."""
    prefers_markdown: bool = False
    shows_related: bool = False
    links_codes: bool = False
    marks_preferred: bool = False
    resolves_edits: bool = False
    needs_commands: bool = False
    """It takes no code actions, but applies an edit when the server asks."""
    checks_versions: bool = False
    refreshes_lenses: bool = False
    opens_documents: bool = False
    shows_comparison: bool = False
    shows_status: bool = False

    @classmethod
    def of(cls, params: types.InitializeParams, encoding: str) -> "Client":
        def has(name: str) -> Any:
            capabilities: Any = params.capabilities
            return reduce(lambda at, part: at and getattr(at, part), name.split("."), capabilities)

        given = params.initialization_options
        options = given if isinstance(given, dict) else {}
        wanted = has("text_document.hover.content_format") or ()
        formats = [each for each in wanted if isinstance(each, types.MarkupKind)]
        resolved = has("text_document.code_action.resolve_support.properties") or ()
        has_literals = has("text_document.code_action.code_action_literal_support")
        return cls(
            encoding,
            prefers_markdown=formats[:1] == [types.MarkupKind.Markdown],
            shows_related=bool(has("text_document.publish_diagnostics.related_information")),
            links_codes=bool(has("text_document.publish_diagnostics.code_description_support")),
            marks_preferred=bool(has("text_document.code_action.is_preferred_support")),
            resolves_edits="edit" in resolved
            and bool(has("text_document.code_action.data_support")),
            needs_commands=not has_literals and bool(has("workspace.apply_edit")),
            checks_versions=bool(has("workspace.workspace_edit.document_changes")),
            refreshes_lenses=bool(has("workspace.code_lens.refresh_support")),
            opens_documents=bool(has("window.show_document.support")),
            shows_comparison=options.get("showsComparison") is True,
            shows_status=options.get("status") is True,
        )
