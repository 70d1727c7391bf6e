import pytest

from harkback.memory.formats.logs.tool_calls import tool_turn


class Agent:
    """One session, whose calls are observed live, captured as a host would, or both."""

    def __init__(self, store, session, project="shop", live=True, captured=False):
        self.store, self.session, self.project, self.live, self.captured = store, session, project, live, captured
        self.calls = 0

    def call(self, tool, args, result="ok", failed=False):
        self.calls += 1
        if self.captured:
            turn = tool_turn(tool, args, result, failed=failed, ref=f"call-{self.calls}")
            self.store.capture(self.session, [turn], project=self.project)
        if self.live:
            return self.store.observe(
                self.session, tool=tool, args=args, result=result, failed=failed, project=self.project
            )
        return None

    def run(self, command, result="ok"):
        return self.call("bash", {"command": command}, result)

    def fail(self, command, result):
        return self.call("bash", {"command": command}, result, failed=True)

    def edit(self, path, old="a", new="b"):
        return self.call("Edit", {"file_path": path, "old_string": old, "new_string": new}, "The file was updated.")

    def hear(self, text):
        self.store.capture(self.session, [{"role": "user", "text": text}], project=self.project)

    def overcome(self, error, fix="pip install pyyaml", command="pytest"):
        self.fail(command, error)
        self.run(fix)
        self.run(command)


@pytest.fixture
def agent(keyword_store):
    return lambda session, store=keyword_store, **options: Agent(store, session, **options)
