import re
from inspect import signature
from pathlib import Path

import pytest

from harkback import InputError, Store, service, validation
from harkback.core.requests.change import ById
from harkback.service.operations import OPERATIONS, of_method
from harkback.validation import PUBLIC, public, request


def test_a_public_method_is_an_operation_with_no_further_line(keyword_store, monkeypatch):
    def shout(self, id: str) -> str:
        """A record in capitals."""
        return self.get(id).text.upper()

    monkeypatch.setattr(validation, "PUBLIC", {})
    monkeypatch.setattr(Store, "shout", public(ById)(shout), raising=False)
    operation = of_method(*validation.PUBLIC["shout"])
    assert (operation.summary, operation.result) == ("A record in capitals.", str)
    assert operation(keyword_store, {"id": keyword_store.remember("Use pnpm.").id}) == "USE PNPM."


@pytest.mark.parametrize("method", [lambda self, id, colour: None, lambda self, id, source: None, lambda self: None])
def test_a_method_and_its_model_must_have_the_same_arguments(method):
    with pytest.raises(TypeError, match="do not both have"):
        public(ById)(method)


def test_an_argument_that_the_model_lacks_is_not_dropped():
    with pytest.raises(InputError, match="colour: is not a known field"):
        request(ById, {"id": "a", "colour": "red"})


def test_each_method_has_a_summary_and_the_defaults_that_its_model_publishes():
    for name, (method, model) in PUBLIC.items():
        assert OPERATIONS[name].summary, name
        for argument in signature(method).parameters.values():
            if argument.name != "source" and argument.default not in (None, argument.empty):
                assert model.model_fields[argument.name].default == argument.default, (name, argument.name)


def test_a_write_is_credited_to_http_unless_it_names_its_source(keyword_store):
    memories = [{"text": "Use pnpm."}, {"text": "The kiln fires at noon.", "source": "notes"}]
    written = OPERATIONS["remember_many"](keyword_store, {"memories": memories})
    written.append(OPERATIONS["remember"](keyword_store, {"text": "Otters sleep afloat."}))
    assert [record["source"] for record in written] == ["http", "notes", "http"]


def test_the_service_does_not_reach_into_the_engine():
    sources = list(Path(service.__file__).parent.rglob("*.py"))
    assert sources and [path.name for path in sources if re.search(r"\.engine\b", path.read_text("utf-8"))] == []
