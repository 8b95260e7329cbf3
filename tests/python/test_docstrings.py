"""Every public name has a docstring, whose examples hold."""

import doctest

import numpy
import pytest

import gpuprim

RESULT_TUPLES = {"Integral", "Selection", "TopK"}


@pytest.mark.parametrize("name", ["", *sorted(set(gpuprim.__all__) - RESULT_TUPLES)])
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (getattr(gpuprim, name) if name else gpuprim).__doc__
    names = {"gpuprim": gpuprim, "numpy": numpy}
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried > 0) == (0, True)
