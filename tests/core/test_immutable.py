import dataclasses

from tflint_ckpt.cache.pickling import decode, encode
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import Dim

KERNEL = Variable("dense/kernel", (Dim(3), Dim(None, is_static=True)), "float32", serial=4)


def test_replace_agrees_with_the_standard_one_and_leaves_the_original():
    changed = replace(KERNEL, key="other", random=True)
    expected = dataclasses.replace(KERNEL, key="other", random=True)
    assert dataclasses.astuple(changed) == dataclasses.astuple(expected)
    assert KERNEL.key == "dense/kernel"


def test_a_field_that_is_not_compared_is_not_hashed():
    assert {KERNEL, replace(KERNEL, random=True)} == {KERNEL}


def test_it_survives_the_cache():
    assert dataclasses.astuple(decode(encode(KERNEL))) == dataclasses.astuple(KERNEL)
