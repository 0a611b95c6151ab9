"""The field's sectors, and the fixed grid of candidate support points."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from golazo.model.arrays import BoolArray, Table
from golazo.model.field import Field
from golazo.model.geometry import Vec
from golazo.model.settings.strategy import Sector

GRID_COLUMN_COUNT = 26  # points along the field's length
LINE_MARGIN_M = 0.45  # so that the ball stays in play after a failed reception
AREA_MARGIN_M = 0.26  # no marker fits between their defense area and a receiver at this distance
MIN_SUPPORT_X_FRACTION = -0.2  # of the field's length: passes closer to our goal are too risky
_AREA_BUFFER_M = AREA_MARGIN_M + 1e-3  # keeps the points along the defense area valid after rounding
_ROUNDING_TOLERANCE_M = 1e-6  # keeps the grid points on the line margin valid


@dataclass(frozen=True, eq=False)
class SectorGrid:
    """The rectangular sectors, the candidate points, and a mask of those points for each sector."""

    regions: dict[Sector, shapely.Polygon]
    points: Table
    point_masks: dict[Sector, BoolArray]
    bounds: dict[Sector, tuple[float, float, float, float]]  # minimum x and y, maximum x and y
    targets_by_sectors: dict[tuple[Sector, ...], Table]  # the cache of `get_targets`

    def find_sector(self, point: Vec) -> Sector:
        """Return the sector that contains `point`, or else the nearest one."""
        for sector, (min_x, min_y, max_x, max_y) in self.bounds.items():
            if min_x <= point.x <= max_x and min_y <= point.y <= max_y:
                return sector
        distances = shapely.distance(shapely.Point(point.x, point.y), list(self.regions.values()))
        return list(self.regions)[int(np.argmin(distances))]

    def get_targets(self, sectors: tuple[Sector, ...]) -> Table:
        """Return a shared table of x, y and a receiver time of 0 for the points in any of `sectors`."""
        if sectors not in self.targets_by_sectors:
            is_candidate = np.zeros(len(self.points), dtype=bool)
            for sector in sectors:
                is_candidate |= self.point_masks[sector]
            self.targets_by_sectors[sectors] = np.pad(self.points[is_candidate], ((0, 0), (0, 1)))
        return self.targets_by_sectors[sectors]


@lru_cache(maxsize=4)
def get_sector_grid(field: Field) -> SectorGrid:
    """Return the sectors of `field`, with a regular grid plus points along their defense area."""
    regions = _create_regions(field)
    spacing = field.length / GRID_COLUMN_COUNT
    half_row = np.arange(0, field.half_width, spacing)
    columns = np.arange(field.half_length - LINE_MARGIN_M, MIN_SUPPORT_X_FRACTION * field.length, -spacing)
    grid = (Vec(x, y) for x in columns for y in np.union1d(half_row, -half_row))
    area = shapely.box(
        field.half_length - field.defense_depth,
        -field.defense_width / 2,
        field.length,
        field.defense_width / 2,
    )
    area_outline = shapely.segmentize(area.buffer(_AREA_BUFFER_M, quad_segs=1), spacing)
    outline_points = (Vec(x, y) for x, y in shapely.get_coordinates(area_outline)[1:].tolist())
    points = np.array([(*point,) for point in (*grid, *outline_points) if is_valid_pass_target(field, point)])
    points = points.reshape(-1, 2)  # a very small field has no valid point
    point_masks = {name: shapely.intersects_xy(region, *points.T) for name, region in regions.items()}
    bounds = {name: region.bounds for name, region in regions.items()}
    return SectorGrid(regions, points, point_masks, bounds, {})


def is_valid_pass_target(field: Field, point: Vec) -> bool:
    """Return whether `point` keeps the margins to the field lines and to both defense areas."""
    return (
        field.contains(point, _ROUNDING_TOLERANCE_M - LINE_MARGIN_M)
        and field.get_distance_to_their_area(point) >= AREA_MARGIN_M
        and field.get_distance_to_our_area(point) >= AREA_MARGIN_M
    )


def _create_regions(field: Field) -> dict[Sector, shapely.Polygon]:
    """Divide `field` into thirds, with finer sectors near their goal, where position matters most."""
    max_x, max_y = field.half_length, field.half_width
    back_x, front_x, area_x = MIN_SUPPORT_X_FRACTION * field.length, max_x / 3, max_x - field.defense_depth
    center_y, box_y = max_y / 3, (field.defense_width / 2 + max_y) / 2
    return {
        "back": shapely.box(-max_x, -max_y, back_x, max_y),
        "mid_left": shapely.box(back_x, center_y, front_x, max_y),
        "mid_center": shapely.box(back_x, -center_y, front_x, center_y),
        "mid_right": shapely.box(back_x, -max_y, front_x, -center_y),
        "wing_left": shapely.box(front_x, box_y, max_x, max_y),
        "wing_right": shapely.box(front_x, -max_y, max_x, -box_y),
        "box_left": shapely.box(front_x, box_y / 3, area_x, box_y),
        "box_center": shapely.box(front_x, -box_y / 3, area_x, box_y / 3),
        "box_right": shapely.box(front_x, -box_y, area_x, -box_y / 3),
        "post_left": shapely.box(area_x, 0, max_x, box_y),
        "post_right": shapely.box(area_x, -box_y, max_x, 0),
    }
