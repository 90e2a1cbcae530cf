"""The commit whose checkpoints must still restore, for the event that started the job."""

import json
import os
from pathlib import Path
from typing import Any

from tflint_ckpt.action.clone import Clone
from tflint_ckpt.core.errors import UsageError


class NoBase(Exception):
    """Why nothing is compared. The check goes on."""


def find_base(clone: Clone, against: str) -> str:
    """It is fetched. A named revision or a merge's base must be found; a push's need not."""
    if against == "none":
        raise NoBase("the input 'against' is none")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    try:
        base = _named(clone, against) if against else _of_event(clone, event)
        clone.fetch_files(base)
    except UsageError as error:
        if against or event.keys() & {"pull_request", "merge_group"}:
            raise UsageError(f"cannot get the commit to compare with: {error}") from error
        raise NoBase(str(error)) from error
    return base


def _named(clone: Clone, name: str) -> str:
    revision = name.removesuffix("...")
    if not revision or revision.startswith(("-", "^")) or ".." in revision:
        raise UsageError(
            f"'{name}' is not one revision, such as main, or main... for the fork point"
        )
    return clone.commit(revision) if revision == name else clone.merge_base(revision)


def _of_event(clone: Clone, event: dict[str, Any]) -> str:
    if "pull_request" in event:
        return _of_pull_request(clone, event["pull_request"])
    if "merge_group" in event:
        return clone.commit(event["merge_group"]["base_sha"])
    ref, default = os.environ["GITHUB_REF"], event.get("repository", {}).get("default_branch")
    # The branch's last push would hide a break as soon as another push follows it.
    if default and ref.startswith("refs/heads/") and ref != f"refs/heads/{default}":
        return clone.merge_base(f"refs/heads/{default}")
    if event.get("before", "").strip("0"):
        return clone.commit(event["before"])
    raise NoBase("this event names no earlier commit")


def _of_pull_request(clone: Clone, pull: dict[str, Any]) -> str:
    head, parents, proposed = clone.head(), clone.parents(), pull["head"]["sha"]
    if (
        os.environ["GITHUB_EVENT_NAME"] == "pull_request_target"
        and head == os.environ["GITHUB_SHA"]
    ):
        raise UsageError("the checkout is not the pull request's code; use the pull_request event")
    is_merge_ref = head == clone.resolve(f"refs/remotes/pull/{pull['number']}/merge")
    if len(parents) == 2 and (is_merge_ref or parents[1] == proposed):
        # The event's base may be older than the one that GitHub merged into.
        return clone.commit(parents[0])
    return clone.merge_base(pull["base"]["sha"])
