"""Prints, as JSON, what TensorBoard's own readers find in each log folder given."""

import json
import sys

# TensorBoard then uses its own record reader, which checks the sums, and spares the import of TensorFlow.
sys.modules["tensorboard.compat.notf"] = sys

from tensorboard.backend.event_processing import plugin_event_multiplexer  # noqa: E402
from tensorboard.util import tensor_util  # noqa: E402


def read(logdir):
    runs = plugin_event_multiplexer.EventMultiplexer(tensor_size_guidance={"scalars": 0, "histograms": 0})
    runs.AddRunsFromDirectory(logdir).Reload()
    found = {}
    for run, tags in runs.Runs().items():
        for tag in tags["tensors"]:
            metadata = runs.SummaryMetadata(run, tag)
            events = runs.Tensors(run, tag)
            found[f"{run}: {tag}"] = {
                "plugin": metadata.plugin_data.plugin_name,
                "description": metadata.summary_description,
                "steps": [event.step for event in events],
                "values": [tensor_util.make_ndarray(event.tensor_proto).tolist() for event in events],
            }
    return found


print(json.dumps([read(logdir) for logdir in sys.argv[1:]]))
