import pytest

from harkback.learning.llm.client import Llm
from harkback.learning.summaries import keywords, titles


@pytest.mark.parametrize(
    ("title", "texts"),
    [
        ("commit messages", ["Write commit messages in the imperative.", "Commit messages must stay short."]),
        ("提交信息", ["以后提交信息都用中文写。", "提交信息不要超过五十个字。"]),
        ("堡垒机", ["连 UAT 要先登堡垒机。", "堡垒机的密码每个月换一次。"]),
        ("Product photos, Images", ["Product photos are resized by imgproxy.", "Images are served as WebP."]),
        ("money, Prices", ["We store money as integer cents.", "Prices are shown in euros."]),
    ],
)
def test_a_small_scene_is_named_by_whole_phrases_and_not_by_verbs(keyword_store, title, texts):
    members = [keyword_store.remember(text) for text in texts]
    assert ", ".join(titles.name(members, keywords.spread(members), Llm(keyword_store.engine))) == title
