import pytest

PATCH = "*** Begin Patch\n*** Update File: src/api/client.gen.ts\n@@\n-a\n+b\n*** End Patch"


def texts(block):
    return [hit.text for hit in block.hits]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Edit", {"file_path": "{root}/src/api/client.gen.ts", "old_string": "a", "new_string": "b"}),
        ("Read", {"file_path": "src/api/client.gen.ts"}),
        ("apply_patch", {"command": PATCH}),
        ("apply_patch", PATCH),
        ("Bash", {"command": "cd {root} && sed -i s/a/b/ src/api/client.gen.ts"}),
    ],
)
def test_touching_a_file_brings_up_what_is_known_of_it_once(keyword_store, tmp_path, tool, args):
    store, text = keyword_store, "It is generated: change the schema."
    store.remember(text, project=tmp_path, applies_to=["src/api/*.gen.ts"])
    args = args if isinstance(args, str) else {name: value.format(root=tmp_path) for name, value in args.items()}
    block = store.before_call("s", tool=tool, args=args, project=tmp_path)
    assert texts(block) == [text] and "for src/api/*.gen.ts" in block.text
    assert not store.before_call("s", tool=tool, args=args, project=tmp_path)
    assert not store.before_call("t", tool=tool, args=args, project="other")
    assert not store.before_call("t", tool="Read", args={"file_path": "src/api/client.ts"}, project=tmp_path)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("etl/legacy_fx.py 这个文件别动", ("etl/legacy_fx.py",)),
        ("Never run `prisma db push`, see https://example.com/a/b.html.", ("prisma db push",)),
        ("Leave vendor/ and *.lock alone, e.g. on CI and/or v1.2.", ("vendor/", "*.lock")),
    ],
)
def test_a_memory_applies_to_the_files_and_commands_that_it_names(keyword_store, text, named):
    assert keyword_store.remember(text).applies_to == named


def test_a_command_is_known_behind_its_launcher_and_in_a_chain(keyword_store):
    keyword_store.remember("It wipes the shared data.", project="shop", applies_to=["prisma db push"])
    for command, given in (("git pull && npx prisma db push --force", True), ("echo 'prisma db push'", False)):
        assert bool(keyword_store.before_call(tool="Bash", args={"command": command}, project="shop")) is given


def test_a_package_brings_up_its_rule_and_most_calls_nothing(store):
    rule = "don't use moment. date-fns"
    others = ("Invoices go out on the first of the month.", "Staging deploys need the VPN.", "The logo is teal.")
    store.remember_many({"text": text, "project": "shop"} for text in (rule, *others))
    assert texts(store.before_call("s", tool="Bash", args={"command": "pnpm add moment"}, project="shop")) == [rule]
    for command in ("git status", "ls -la src", "pnpm test", "grep -rn TODO ."):
        assert not store.before_call("t", tool="Bash", args={"command": command}, project="shop")


def test_what_is_forgotten_or_waits_is_not_given(keyword_store):
    store = keyword_store
    store.forget(store.remember("Leave it alone.", project="shop", applies_to="a.py").id)
    assert store.remember("Always edit it twice.", project="shop", applies_to="a.py", author="agent").waiting
    assert not store.before_call("s", tool="Read", args={"file_path": "a.py"}, project="shop")


@pytest.mark.parametrize("args", [None, "", "{", 7, [], {"command": ["ls", 1]}, {"file_path": {}}, {"edits": "x"}])
def test_odd_arguments_get_nothing(keyword_store, args):
    keyword_store.remember("Leave a.py alone.", project="shop")
    assert not keyword_store.before_call("s", tool="Edit", args=args, project="shop")
