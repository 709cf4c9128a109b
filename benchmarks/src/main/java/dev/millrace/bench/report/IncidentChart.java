package dev.millrace.bench.report;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.knowm.xchart.AnnotationLine;
import org.knowm.xchart.AnnotationText;
import org.knowm.xchart.BitmapEncoder;
import org.knowm.xchart.XYChart;
import org.knowm.xchart.XYChartBuilder;
import org.knowm.xchart.style.Styler;
import org.knowm.xchart.style.XYStyler;
import org.knowm.xchart.style.markers.SeriesMarkers;

/**
 * Draws how many healthy requests two pools answer before and after a database becomes slow.
 *
 * @param onsetSeconds when the database became slow
 */
public record IncidentChart(Line ours, Line jdk, double onsetSeconds) {
  /** Blue and orange, which colour-blind readers can tell apart. */
  private static final Color OURS = new Color(0x0b69d4);

  private static final Color JDK = new Color(0xd9730d);

  /** Twice the screen's, so that the text stays sharp on a dense display. */
  private static final int DPI = 144;

  /** A pool's name, and the healthy requests that it answered in each second of its run. */
  public record Line(String name, List<Integer> perSecond) {}

  /** Saves the seconds that both runs cover as a PNG file, on white so that any theme suits it. */
  public void draw(Path file) throws IOException {
    int seconds = Math.min(ours.perSecond.size(), jdk.perSecond.size());
    XYChart chart =
        new XYChartBuilder()
            .width(860)
            .height(360)
            .title("Requests that never use the database, answered each second")
            .xAxisTitle("Seconds")
            .build();
    // Ours is wider and below, so that both show where they coincide.
    double peak = Math.max(add(chart, ours, OURS, 5, seconds), add(chart, jdk, JDK, 2.5f, seconds));
    double top = Math.max(peak, 1) * 1.25;
    style(chart.getStyler());
    chart.getStyler().setYAxisMin(0.0).setYAxisMax(top).setXAxisMin(0.0).setXAxisMax(1.0 * seconds);
    chart.addAnnotation(new AnnotationLine(onsetSeconds, true, false));
    chart.addAnnotation(new AnnotationText("Normal", onsetSeconds / 2, top * 0.94, false));
    chart.addAnnotation(
        new AnnotationText(
            "The database is slow", (onsetSeconds + seconds) / 2, top * 0.94, false));
    BitmapEncoder.saveBitmapWithDPI(chart, file.toString(), BitmapEncoder.BitmapFormat.PNG, DPI);
  }

  /** Plots each count at the end of its second, and returns the highest. */
  private static double add(XYChart chart, Line line, Color colour, float width, int seconds) {
    List<Integer> counts = line.perSecond.subList(0, seconds);
    chart
        .addSeries(line.name, IntStream.rangeClosed(1, seconds).boxed().toList(), counts)
        .setMarker(SeriesMarkers.NONE)
        .setLineColor(colour)
        .setLineStyle(new BasicStroke(width, BasicStroke.CAP_ROUND, BasicStroke.JOIN_ROUND));
    return Collections.max(counts);
  }

  private static void style(XYStyler styler) {
    Font text = new Font(Font.SANS_SERIF, Font.PLAIN, 14);
    styler.setChartBackgroundColor(Color.WHITE);
    styler.setChartTitleFont(text.deriveFont(Font.BOLD, 16));
    styler.setLegendPosition(Styler.LegendPosition.OutsideS);
    styler.setLegendLayout(Styler.LegendLayout.Horizontal);
    styler.setLegendPadding(18);
    styler.setLegendBorderColor(Color.WHITE);
    styler.setLegendFont(text);
    styler.setAxisTitleFont(text);
    styler.setAxisTickLabelsFont(text);
    styler.setAnnotationTextFont(text);
    styler.setAnnotationLineColor(Color.GRAY);
    styler.setChartTitlePadding(10);
    styler.setPlotGridVerticalLinesVisible(false);
    styler.setPlotGridLinesColor(new Color(0xe4e7eb));
  }
}
