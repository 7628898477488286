"""Every public name has an example, and the example is true."""

import doctest
import inspect

import pytest

import shapegram


def public_names():
    yield "shapegram", shapegram
    for name in shapegram.__all__:
        yield name, (value := getattr(shapegram, name))
        for member, function in vars(value).items() if inspect.isclass(value) else ():
            # A model's own methods are described once, on Model.
            inherited = value is not shapegram.Model and issubclass(value, shapegram.Model)
            if inspect.isfunction(function) and not member.startswith("_") and not inherited:
                yield f"{name}.{member}", function


PUBLIC = dict(public_names())


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, folder, model, client, remote, server):
    given = {"shapegram": shapegram, "model": model, "client": client, "remote": remote, "url": server.url}
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__ or "", given, name, None, 0)
    assert test.examples
    report = []
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, out=report.append).failed, "".join(report)
