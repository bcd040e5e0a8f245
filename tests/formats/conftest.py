import warnings

import pytest

import abduce


@pytest.fixture
def load_text(tmp_path):
    """Loads a model from the text of a file with some suffix."""

    def load(suffix, text, encoding="utf-8"):
        path = tmp_path / f"model.{suffix}"
        path.write_bytes(text.encode(encoding))
        return abduce.load(path)

    return load


@pytest.fixture
def refusal(load_text):
    """The message with which a file is refused, after its path."""

    def message(suffix, text):
        with pytest.raises(abduce.AbduceError) as caught:
            load_text(suffix, text)
        _, found, cause = str(caught.value).partition(f"model.{suffix}: ")
        assert found
        return cause

    return message


@pytest.fixture
def saved(tmp_path):
    """Saves a model, and returns the path and the notes."""

    def save(model, suffix):
        path = tmp_path / f"saved.{suffix}"
        with warnings.catch_warnings(action="ignore", category=abduce.AbduceWarning):
            return path, abduce.save(model, path)

    return save


@pytest.fixture
def pump():
    """A network with every attribute that a variable can have."""
    return abduce.Network(
        [
            abduce.Variable(
                "seal",
                ["good", "worn", "split"],
                table=[0.75, 0.125, 0.125],
                label="Shaft seal",
                role="fault",
                faulty=["worn", "split"],
                observe_cost=4,
                repair_cost=20.5,
                counts=[6, 1, 1],
                position=(60, 40),
            ),
            abduce.Variable("cold", ["no", "yes"], table=[0.9, 0.1], position=(200, 40)),
            abduce.Variable(
                "drip",
                ["heavy", "light", "none"],
                ["seal", "cold"],
                abduce.NoisyMax(
                    {"seal": {"worn": [0.1, 0.5, 0.4], "split": [1, 0, 0]}, "cold": [0, 0.2, 0.8]},
                    leak=[0, 0.01, 0.99],
                    order=["none", "light", "heavy"],
                ),
                role="test",
                position=(130, 120),
            ),
            abduce.Variable(
                "stain", ["no", "yes"], ["drip"], [[0, 1], [0, 1], [1, 0]], deterministic=True
            ),
        ],
        name="pump",
    )
