"""The occluder pass.

Reads: the selections that survive frustum culling.
Writes: each selection's `hidden`. On a software driver at hand, it first draws a depth image of the
best occluders and reads that back. No other host is ever waited for, or sent anything.
"""

from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.occlusion.tester import TEST_MS, DepthMethod, OcclusionTester
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.passes.occluder_depth import read_back_method

_TESTS_OF_A_STILL_VIEW = 2  # the second is guided by the first


def draw_occluders(encoder: Encoder, output: Output, context: PassContext) -> None:
    visibility, view = context.visibility, context.visibility.view
    if not (context.viewpoint.culling.occlusion and output.culls_occluded) or output.prepare:
        return
    if visibility.occlusion_tests >= _TESTS_OF_A_STILL_VIEW:
        return
    role = "occlusion", context.number, output.present or output.is_resizable or view.size
    tester = encoder.transient.get(role, OcclusionTester)
    if not (tester.takes_turn() and (method := _method(encoder, output, context, tester))):
        return
    visibility.occlusion_tests += 1
    if not (findings := tester.test(method, view, visibility.seen.selections)):
        return
    was_hidden, visibility.hidden = visibility.hidden, 0
    for selection, hidden in findings.hidden:
        selection.hidden = hidden
        counts = hidden if selection.counts is None else selection.counts[hidden]
        visibility.hidden += int(counts.sum())
    if was_hidden or visibility.hidden:
        visibility.batches = None
    visibility.occluders, visibility.occluder_batches = findings.occluders, None


def _method(
    encoder: Encoder, output: Output, context: PassContext, tester: OcclusionTester
) -> DepthMethod | None:
    view = context.visibility.view
    drawing = context.drawing(PassFeatures(PassKind.DEPTH, reach=view.reach is not None))
    if method := read_back_method(encoder, output, drawing, output.samples, context.number):
        return method
    # A player may draw at another size, and only shaders know what cuts and reach leave of a face.
    if output.delivery is Delivery.REPLAY or context.viewpoint.cuts or view.reach:
        return None
    is_quick = output.gpu_ms is not None and output.gpu_ms < 2 * TEST_MS
    return None if is_quick and not tester.is_paying else tester.computing(view)
