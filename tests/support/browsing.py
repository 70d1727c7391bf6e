"""What a user does in the console."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)


def settle(page):
    page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")


def press(page, *keys):
    for key in keys:
        settle(page)
        page.keyboard.press(key)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def choose(page, project):
    page.select_option("#project", project)
    settle(page)


def search(page, field, words):
    page.fill(field, words)
    settle(page)
