package dev.millrace.bench.sizing;

import dev.millrace.bench.measure.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.knowm.xchart.AnnotationText;
import org.knowm.xchart.VectorGraphicsEncoder;
import org.knowm.xchart.VectorGraphicsEncoder.VectorGraphicsFormat;
import org.knowm.xchart.XYChart;
import org.knowm.xchart.XYChartBuilder;
import org.knowm.xchart.style.Styler;
import org.knowm.xchart.style.markers.SeriesMarkers;

/** Draws the busy threads and the throughput over the changing load. */
final class Chart {
  private static final int SLOTS_PER_POINT = 5;
  private static final double TOP_THREADS = 160;

  private Chart() {}

  static void draw(Trace trace, Path file) throws IOException {
    List<Trace> points =
        IntStream.range(0, trace.slots().size() / SLOTS_PER_POINT)
            .mapToObj(i -> trace.slice(i * SLOTS_PER_POINT, (i + 1) * SLOTS_PER_POINT))
            .toList();
    double pointSeconds = (double) SLOTS_PER_POINT / Trace.SLOTS_PER_SECOND;
    double[] seconds =
        IntStream.rangeClosed(1, points.size()).mapToDouble(i -> i * pointSeconds).toArray();

    XYChart chart = new XYChartBuilder().width(900).height(420).xAxisTitle("Seconds").build();
    chart
        .addSeries("Busy threads (left)", seconds, values(points, Trace::meanBusy))
        .setMarker(SeriesMarkers.NONE);
    chart
        .addSeries("Tasks a second (right)", seconds, values(points, Trace::throughput))
        .setMarker(SeriesMarkers.NONE)
        .setYAxisGroup(1);
    chart.getStyler().setYAxisGroupPosition(1, Styler.YAxisPosition.Right);
    chart.getStyler().setYAxisMin(0.0).setYAxisMax(0, TOP_THREADS).setYAxisMax(1, 4_000.0);
    chart.getStyler().setLegendPosition(Styler.LegendPosition.OutsideS);
    chart.getStyler().setLegendLayout(Styler.LegendLayout.Horizontal);
    chart.getStyler().setChartBackgroundColor(java.awt.Color.WHITE);
    double phaseSeconds = points.size() * pointSeconds / Load.PHASES.size();
    for (int i = 0; i < Load.PHASES.size(); i++) {
      String title = Load.PHASES.get(i).title();
      chart.addAnnotation(
          new AnnotationText(title, (i + 0.5) * phaseSeconds, TOP_THREADS - 8, false));
    }
    VectorGraphicsEncoder.saveVectorGraphic(chart, file.toString(), VectorGraphicsFormat.SVG);
  }

  private static double[] values(List<Trace> points, ToDoubleFunction<Trace> figure) {
    return points.stream().mapToDouble(figure).toArray();
  }
}
