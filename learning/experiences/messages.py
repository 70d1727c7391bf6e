"""What experiences and resets say, in each language."""

from harkback.core.language import Language

_PHRASES: dict[str, tuple[str, str]] = {
    "failed": ("`{command}` failed with: {error}", "`{command}` 失败，报错：{error}"),
    "edit": ("editing {files}", "修改 {files}"),
    "changes": ("It passed after: {changes}.", "经过以下操作后通过：{changes}。"),
    "instead": ("This worked instead: {instead}.", "改用此命令后成功：{instead}。"),
    "both": ("This worked: {changes}; then {instead}.", "有效的做法：{changes}；然后 {instead}。"),
    "correction": (
        "The user objected to `{stopped}`, and `{command}` was run instead.",
        "用户否决了 `{stopped}`，改为运行 `{command}`。",
    ),
    "failure": ("`{command}` has failed repeatedly with: {error}", "`{command}` 反复失败，报错：{error}"),
    "procedure": ("To {purpose}: {steps}.", "{purpose}的步骤：{steps}。"),
    "fact": ("To {purpose} in this project, run `{command}`.", "在本项目中{purpose}：运行 `{command}`。"),
    "package_manager": ("This project's package manager is {name}.", "本项目的包管理器是 {name}。"),
    "described": ("{purpose}: {steps}.", "{purpose}：{steps}。"),
    "commit": ("commit", "提交"),
    "push": ("push", "推送"),
    "submodule": ("update a submodule", "更新子模块"),
    "reinstall": ("reinstall the tool", "重新安装工具"),
    "ci": ("run CI locally", "在本地运行 CI"),
    "and": (" and ", "并"),
    "comma": (", ", "、"),
    "test": ("run the tests", "运行测试"),
    "lint": ("lint the code", "检查代码风格"),
    "types": ("check types", "检查类型"),
    "format": ("format the code", "格式化代码"),
    "build": ("build", "构建"),
    "install": ("install dependencies", "安装依赖"),
    "generate": ("generate code", "生成代码"),
    "migrate": ("migrate the database", "迁移数据库"),
    "serve": ("start the app", "启动应用"),
    "deploy": ("deploy", "部署"),
    "release": ("publish a release", "发布版本"),
    "stuck error": ("The same error has come back {count} times.", "同一个错误已经出现了 {count} 次。"),
    "stuck repeat": (
        "The same call, or nearly the same, was made {count} times without a new result.",
        "相同或几乎相同的调用已经执行了 {count} 次，没有新的结果。",
    ),
    "stuck cycle": ("The last {count} steps went round in a circle.", "最近 {count} 步在原地循环。"),
    "stuck stale": ("The last {count} steps brought no new information.", "最近 {count} 步没有带来新信息。"),
    "reset": (
        "Before the next call, list what you have established, name the assumption that these attempts share, and "
        "drop it. Then take a different approach, or tell the user what blocks you.",
        "下一次调用之前，先列出已经确认的事实，指出这些尝试共同依赖的假设并放弃它。然后换一种方法，或者告诉用户卡在哪里。",
    ),
}


def say(language: Language, phrase: str, /, **values: object) -> str:
    return _PHRASES[phrase][language == "zh"].format(**values)
