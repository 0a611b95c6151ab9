"""Gymnasium environments on the simulator. Importing this package registers them."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "the environments need Gymnasium: install Golazo with its `learning` extra"
    ) from error

for _task_name in "Fetch", "Shoot":
    gymnasium.register(
        f"golazo/{_task_name}-v0",
        entry_point=f"{__name__}.skill_env:SkillEnv",
        vector_entry_point=f"{__name__}.skill_env:SkillVectorEnv",
        kwargs={"task": _task_name.lower()},
    )
gymnasium.register("golazo/Team-v0", entry_point=f"{__name__}.team_env:TeamEnv")
