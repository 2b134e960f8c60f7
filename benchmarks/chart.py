"""A line chart of percentages, as SVG."""

import io

import matplotlib.pyplot as plot


def line_chart(xs, lines, x_label, y_label):
    plot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart"})
    figure, axes = plot.subplots(figsize=(7, 3.8), layout="constrained")
    for number, (name, ys) in enumerate(lines.items()):
        axes.plot(xs, ys, "o--" if number % 2 else "o-", color=f"C{number // 2}", label=name)
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, None), ylim=(0, 100))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()
