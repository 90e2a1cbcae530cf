"""The bare command on public projects, which `projects.csv` lists.

Each commit is checked out into a temporary folder. Nothing is downloaded, and none of the projects'
code runs. A project that has shaped the tool is no longer held out.

    Errors, Warnings            Diagnostics. Whether they are true takes a reader.
    Calls decided               Restore calls that some run verifies or fails, of those found.
    Keys certain, Shapes known  Of the variables predicted for each line that saves. This is
                                coverage, with no truth behind it.
    File keys found             Predicted keys that a committed checkpoint holds. For a save in
                                TensorFlow's format, keys that only the file holds count against it.
    File shapes right           Found keys whose shape is fully known, and is the file's.
    File keys wrong             Certain keys that the file contradicts. Either the prediction is
                                wrong, or the code has drifted from its checkpoint.

A committed checkpoint is compared with the best-fitting run that writes or reads its path. A
restore whose model comes from the file, as with `load_model`, is not scored. Below the table, gaps
are ranked by the number of projects in which they leave a restore unverified.
"""
