"""Replaces each mesh by a primitive of the same size, because the servers send only mesh file names."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BOX, SPHERE, CYLINDER, LIMB, TRANSLUCENT_BOX = range(5)  # unit-size primitives; LIMB is a rounded box
TEAM_COLORS = (0x3D7BFF, 0xF0453C)

type BoxCorner = tuple[float, float, float]

# Bounding boxes in each mesh's local frame. A Nao's right-side parts are mirrored in x.
_LIMB_BOUNDS: frozendict[str, tuple[BoxCorner, BoxCorner]] = frozendict(
    {
        "naobody": ((-0.76, -1.19, -0.55), (0.77, 1.13, 0.58)),
        "naohead": ((-0.66, -0.51, -0.58), (0.66, 0.49, 0.54)),
        "lupperarm": ((-0.67, -1.02, -0.59), (0.54, 0.96, 0.59)),
        "llowerarm": ((-0.62, -1.32, -0.59), (0.62, 1.43, 0.73)),
        "lthigh": ((-0.82, -0.74, -1.18), (0.70, 0.74, 1.39)),
        "lshank": ((-0.76, -0.66, -1.08), (0.61, 0.69, 1.02)),
        "lfoot": ((-0.55, -1.10, -0.25), (0.55, 1.10, 0.54)),
        "T1/Trunk": ((-0.03, -0.12, -0.05), (0.15, 0.12, 0.28)),
        "T1/H1": ((-0.04, -0.03, 0.0), (0.03, 0.03, 0.09)),
        "T1/H2": ((-0.06, -0.07, -0.03), (0.08, 0.07, 0.19)),
        "T1/AL1": ((-0.04, 0.0, -0.03), (0.03, 0.08, 0.03)),
        "T1/AL2": ((-0.04, -0.02, -0.03), (0.04, 0.06, 0.03)),
        "T1/AL3": ((-0.03, -0.01, -0.04), (0.03, 0.18, 0.03)),
        "T1/left_hand_link": ((-0.03, -0.03, -0.04), (0.03, 0.25, 0.04)),
        "T1/Waist": ((-0.06, -0.05, -0.06), (0.06, 0.05, 0.07)),
        "T1/Hip_Pitch_Left": ((-0.04, -0.06, -0.06), (0.04, 0.04, 0.03)),
        "T1/Hip_Roll": ((-0.05, -0.05, -0.08), (0.05, 0.05, 0.03)),
        "T1/Hip_Yaw": ((-0.07, -0.04, -0.19), (0.04, 0.04, 0.0)),
        "T1/Shank_Left": ((-0.05, -0.04, -0.29), (0.05, 0.04, 0.03)),
        "T1/foot_link": ((-0.10, -0.05, -0.03), (0.12, 0.05, 0.04)),
        "K1/Trunk": ((-0.07, -0.10, -0.11), (0.08, 0.10, 0.24)),
        "K1/Head_2": ((-0.06, -0.08, -0.03), (0.06, 0.08, 0.15)),
        "K1/Head_2_ZED": ((-0.07, -0.10, -0.03), (0.06, 0.10, 0.13)),
        "K1/Left_Arm_1": ((-0.04, 0.01, -0.05), (0.03, 0.10, 0.02)),
        "K1/Left_Arm_2": ((-0.03, -0.03, -0.03), (0.03, 0.05, 0.03)),
        "K1/Left_Arm_3": ((-0.04, 0.0, -0.03), (0.03, 0.15, 0.03)),
        "K1/Left_Arm_4": ((-0.03, -0.03, -0.03), (0.03, 0.23, 0.04)),
        "K1/Left_Hip_Pitch": ((-0.05, -0.04, -0.06), (0.03, 0.04, 0.02)),
        "K1/Hip_Roll": ((-0.03, -0.04, -0.05), (0.05, 0.04, 0.03)),
        "K1/Left_Hip_Yaw": ((-0.06, -0.04, -0.16), (0.04, 0.04, 0.0)),
        "K1/Left_Shank": ((-0.04, -0.04, -0.25), (0.05, 0.04, 0.03)),
        "K1/Left_Foot": ((-0.07, -0.04, -0.04), (0.12, 0.04, 0.03)),
    }
)
_DEFAULT_LIMB_BOUNDS = ((-0.025, -0.025, -0.025), (0.025, 0.025, 0.025))
_BUILT_IN_MESHES = frozendict(
    StdUnitBox=(BOX, (1.0, 1.0, 1.0)),
    StdUnitSphere=(SPHERE, (2.0, 2.0, 2.0)),
    StdUnitCylinder=(CYLINDER, (2.0, 2.0, 1.0)),
)
_NAO_PART_PATTERN = re.compile(r"(nao(?:body|head)|[lr](?:upperarm|lowerarm|thigh|shank|foot))\d*\.obj$")
_TEAM_COLORED_PATTERN = re.compile(r"body|upperarm|thigh|Trunk|AL[123]|Arm_[123]|Hip_Yaw")
_MAX_MAGNITUDE = 1e5  # of a size or a scale factor
_WHITE, _GREY = 0xE8EBEE, 0x596068


class MeshProxy(NamedTuple):
    primitive: int
    rgb: int
    transform: NDArray[np.float64]  # from the unit primitive to the node's frame


def create_mesh_proxy(properties: dict[str, list[str]], team: int | None) -> MeshProxy | None:
    """Return the proxy for a node with `properties`, or None if it is not drawn. `team` is its agent's."""
    name, *arguments = properties.get("load") or [""]
    materials = properties.get("sMat", []) + properties.get("resetMaterials", [])
    is_wall = team is None and "matGrey" in materials  # SimSpark's walls, far outside the field
    if not name or is_wall or "jersey_mat" in materials:
        return None
    scale, center = _parse_numbers(properties.get("sSc", []), (1, 1, 1)), np.zeros(3)
    if name in _BUILT_IN_MESHES:
        primitive, size = _BUILT_IN_MESHES[name]
        rgb = _GREY
    elif name == "StdCapsule":
        radius, length = _parse_numbers(arguments, (0, 0))
        primitive, size, rgb = CYLINDER, (2 * radius, 2 * radius, length), _GREY
    elif team is not None:
        low, high = _get_limb_bounds(name)
        primitive, size, center = LIMB, high - low, (high + low) / 2
        rgb = TEAM_COLORS[team] if _TEAM_COLORED_PATTERN.search(name) else _WHITE
    else:
        return None  # the field, sky and goals, which the page builds from their dimensions
    if "rgba" in properties:
        *color, alpha = _parse_numbers(properties["rgba"], (1, 1, 1, 1)).clip(0, 1)
        primitive = TRANSLUCENT_BOX if alpha < 1 else primitive
        rgb = int.from_bytes(bytes(round(255 * component) for component in color))
    # The primitives are symmetric, so mirroring only translates them.
    transform = np.diag([*np.abs(scale * size), 1.0])
    transform[:3, 3] = center * scale
    return MeshProxy(primitive, rgb, transform)


def _get_limb_bounds(name: str) -> NDArray[np.float64]:
    """Return the two opposite corners of the bounding box of mesh `name`."""
    if nao_match := _NAO_PART_PATTERN.search(name):
        is_right = nao_match[1].startswith("r")
        box = np.array(_LIMB_BOUNDS["l" + nao_match[1][1:] if is_right else nao_match[1]])
        box[:, 0] *= -1.0 if is_right else 1.0
        return box
    return np.array(_LIMB_BOUNDS.get(name.removeprefix("models/").rpartition(".")[0], _DEFAULT_LIMB_BOUNDS))


def _parse_numbers(atoms: list[str], default: tuple[float, ...]) -> NDArray[np.float64]:
    """Return `atoms` as floats, or `default` if their count differs or one is malformed or out of range."""
    with suppress(ValueError):
        numbers = np.array(atoms, np.float64)
        if len(numbers) == len(default) and (np.abs(numbers) < _MAX_MAGNITUDE).all():
            return numbers
    return np.array(default, np.float64)
