"""The speed of tflint-ckpt beside that of its peers, and how it grows with a project.

    repositories  `tflint-ckpt .` with an empty cache, against `pylint --recursive=y .`.
    first         The same on a copy of `--project`.
    edit          A cached check after a statement is added to `--edit`.
    unchanged     A cached check, against `ruff check --no-cache`.
    server        From an edit to its diagnostics, less the pause for typing: the median over up to
                  seven files. Also the longest wait for a reply meanwhile.
    layers, files, scripts, commands
                  A first check of a generated project, and of one with ten times as many. The
                  smaller spends much of its time on start-up, which flatters the ratio.

Times are processor seconds of all processes, start-up included. Those of `unchanged` and `server`
are wall times. Memory is the peak of all processes together; growth counts what lies above that of
the smallest project.
"""
