"""A matplotlib figure for notebooks. Importing this module imports matplotlib."""

import io

from matplotlib.figure import Figure


class ShownFigure(Figure):
    """Shows itself as a cell's value, once, whether or not pyplot was ever imported."""

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png", dpi=110)
        return content.getvalue()
