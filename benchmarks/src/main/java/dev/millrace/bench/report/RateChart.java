package dev.millrace.bench.report;

import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.knowm.xchart.BitmapEncoder;
import org.knowm.xchart.CategoryChart;
import org.knowm.xchart.CategoryChartBuilder;
import org.knowm.xchart.style.Styler;

/** Draws a workload's throughput as bars, one group for each cell. */
public final class RateChart {
  /** Ours first, and the only strong one. */
  private static final int[] COLOURS = {
    0x0b69d4, 0x9aa5b1, 0x5f6b7a, 0xe0a458, 0x86b8a5, 0xb39ddb, 0xd9a0a0
  };

  private RateChart() {}

  /** Saves the chart of some results in thousands of tasks a second as a PNG file. */
  public static void draw(String title, Results results, Path file) throws IOException {
    CategoryChart chart =
        new CategoryChartBuilder()
            .width(1100)
            .height(400)
            .title(title + ", on Java " + Runtime.version().feature())
            .yAxisTitle("Million tasks a second")
            .build();
    List<String> cells = List.copyOf(results.cells());
    int next = 0;
    for (String contender : results.contenders()) {
      List<Double> rates =
          cells.stream()
              .map(cell -> results.has(cell, contender) ? results.median(cell, contender) / 1e3 : 0)
              .toList();
      chart
          .addSeries(contender, cells, rates)
          .setFillColor(new Color(COLOURS[next++ % COLOURS.length]));
    }
    chart.getStyler().setLegendPosition(Styler.LegendPosition.OutsideS);
    chart.getStyler().setLegendLayout(Styler.LegendLayout.Horizontal);
    chart.getStyler().setLegendBorderColor(Color.WHITE);
    chart.getStyler().setChartBackgroundColor(Color.WHITE);
    chart.getStyler().setPlotGridVerticalLinesVisible(false);
    chart.getStyler().setAxisTickLabelsFont(new Font(Font.SANS_SERIF, Font.PLAIN, 10));
    BitmapEncoder.saveBitmap(chart, file.toString(), BitmapEncoder.BitmapFormat.PNG);
  }
}
