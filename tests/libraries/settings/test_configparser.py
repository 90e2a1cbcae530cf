from snippets import interpret

from tflint_ckpt.interpreter.values import Unknown


def test_python_2_strips_a_comment_after_a_value():
    source = """
        import ConfigParser
        parser = ConfigParser.SafeConfigParser()
        parser.readfp(open("net.ini"))
        result = parser.getint("net", "units")
    """
    assert interpret(source, {"net.ini": "[net]\nunits = 8 ; wide"}, python=2).result.plain() == 8


def test_references_that_multiply_are_not_expanded():
    source = """
        import configparser
        parser = configparser.ConfigParser()
        parser.read("net.ini")
        result = parser["net"]["v9"]
    """
    lines = [f"v{n + 1} = " + f"%(v{n})s" * 50 for n in range(9)]
    outcome = interpret(source, {"net.ini": "\n".join(["[net]", "v0 = x", *lines])})
    assert isinstance(outcome.result, Unknown)


def test_a_file_that_the_project_lacks_may_change_what_was_read_before_it():
    source = """
        import configparser
        parser = configparser.ConfigParser()
        parser.read(["net.ini", "local.ini", "last.ini"])
        result = parser["net"]["units"], parser["net"]["depth"]
    """
    files = {"net.ini": "[net]\nunits = 8", "last.ini": "[net]\ndepth = 2"}
    units, depth = interpret(source, files).result.content.items
    assert isinstance(units, Unknown)
    assert depth.plain() == "2"
