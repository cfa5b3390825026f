"""The settings: defaults, then the YAML file, then FLARE_MONITOR_* variables."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, HttpUrl, SecretStr, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from monitor.records.errors import InputError
from monitor.settings.feeds import FeedSettings, Url
from monitor.settings.notifications import Notifications
from monitor.settings.scoring import ModelScoring, Scoring
from monitor.settings.web import HostName

ENV_PREFIX = "FLARE_MONITOR_"


class ModelSettings(ModelScoring):
    notify: bool = True
    owner: str = ""
    stale_after_days: float | None = Field(default=None, gt=0, le=36_525)


class Settings(BaseSettings, Scoring):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    database: SecretStr | None = None
    api_token: SecretStr | None = Field(default=None, min_length=1)
    allowed_hosts: tuple[HostName, ...] = ()
    notifications: Notifications = ()
    heartbeat_url: Url | None = None
    public_url: HttpUrl | None = None
    confidence: float = Field(default=0.99, ge=0.5, lt=1)
    stale_after_days: float = Field(default=5, gt=0, le=36_525)
    models: Mapping[str, ModelSettings] = {}
    feeds: FeedSettings = FeedSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    def stale_after(self, model: str) -> timedelta:
        own = self.models.get(model)
        return timedelta((own and own.stale_after_days) or self.stale_after_days)

    @property
    def scoring(self) -> Scoring:
        fields: dict[str, Any] = dict.fromkeys(Scoring.model_fields, True)
        fields["models"] = {"__all__": set(ModelScoring.model_fields)}
        stated = self.model_dump(include=fields, exclude_defaults=True)
        stated["models"] = {name: own for name, own in stated.get("models", {}).items() if own}
        return Scoring.model_validate(stated)


def load_settings(path: Path | None = None) -> Settings:
    _refuse_misspelt_variables()
    try:
        return Settings(**(_read_yaml(path) if path else {}))
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise InputError(f"{path or 'settings'}: {problems}") from None
    except SettingsError as error:
        raise InputError(f"{ENV_PREFIX}* variables: {error}; write a list as JSON") from None


def misspelt_models(settings: Settings, known: Collection[str]) -> Iterator[str]:
    """Warn of names that nearly match a stored model. Any other may be a model still to come."""
    others = {name.casefold(): name for name in known if name not in settings.models}
    for name in sorted(settings.models.keys() - known):
        if near := get_close_matches(name.casefold(), others, n=1, cutoff=0.7):
            yield f"the settings for {name!r} apply to no model; did you mean {others[near[0]]!r}?"


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and takes keys as text, so a model may be called `2024` or `no`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
            if key.value != "<<":
                key.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader) or {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line or a word of it, which may be a password.
        problem = re.sub(r" '[^' ]{2,}'$", "", str(error.problem))
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: settings are written as `name: value`, one to a line")
    if private := [name for name in content if name.startswith("_")]:
        raise InputError(f"{path}: {private[0]} is not a setting")
    if isinstance(models := content.get("models"), dict):
        content["models"] = {name: own or {} for name, own in models.items()}
    return _without_blanks(content)


def _without_blanks(section: dict[str, Any]) -> dict[str, Any]:
    """A setting left blank, or a section whose lines are all commented out, means the default."""
    return {
        name: _without_blanks(value) if isinstance(value, dict) else value
        for name, value in section.items()
        if value is not None
    }


def _describe(problem: ErrorDetails) -> str:
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        schema = Settings.model_json_schema()
        sections = (schema, *schema["$defs"].values())
        names = {name for section in sections for name in section.get("properties", ())}
        misspelt = str(problem["loc"][-1])
        near = get_close_matches(misspelt.lower(), names - {misspelt}, n=1)
        return f"{where} is not a setting" + (f" (did you mean {near[0]}?)" if near else "")
    # Only a number out of range is quoted back: anything else may be a password or a token.
    out_of_range = problem["type"].startswith(("greater_than", "less_than"))
    got = f", not {problem['input']}" if out_of_range else ""
    return f"{where}: {problem['msg'].removeprefix('Value error, ')}{got}"


def _refuse_misspelt_variables() -> None:
    """Only near misses are refused: Kubernetes sets FLARE_MONITOR_PORT and the like by itself."""
    known = [name.upper() for name in (*Settings.model_fields, "config")]
    for variable in os.environ:
        name = variable.removeprefix(ENV_PREFIX).split("__")[0].upper()
        near = get_close_matches(name, known, n=1, cutoff=0.8)
        if variable.startswith(ENV_PREFIX) and near and name not in known:
            raise InputError(f"{variable} is not a setting (did you mean {ENV_PREFIX}{near[0]}?)")
