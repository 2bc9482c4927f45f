"""Training and `predict` beside the loops that published code uses, on one thread."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import fedpm
from benchmarks.harness import Table, timed
from benchmarks.prediction_runs import SUBJECTS, log_of
from fedpm_client.logs.cases.preparation import prepare
from fedpm_client.logs.log import EventLog
from fedpm_client.prediction.inputs.examples import Examples, Lessons
from fedpm_client.prediction.inputs.features import positions_of
from fedpm_client.prediction.learning.trainer import Trainer
from fedpm_shared.prediction.architecture import FEATURES, Architecture
from fedpm_shared.prediction.description import Description
from fedpm_shared.prediction.effort import batch_size_for
from fedpm_shared.settings.training import TrainSettings

LOGS = "Sepsis", "BPI 2012"
BATCH = 64
SAMPLED_PREFIXES = 1024
REPEATS = 3


class PlainNetwork(nn.Module):
    """The same layers from torch.nn, with one output for each time. It predicts one padded prefix
    a row."""

    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.shape, self.dropout = shape, nn.Dropout(dropout)
        self.embedding = nn.Embedding(shape.activities + 1, shape.embedding)
        self.features = nn.Linear(FEATURES, shape.embedding)
        between = dropout if shape.layers > 1 else 0
        self.gru = nn.GRU(
            shape.embedding, shape.hidden, shape.layers, batch_first=True, dropout=between
        )
        self.readout = nn.Linear(shape.hidden + shape.embedding, shape.readout or 1)
        self.heads = nn.Linear(shape.readout or shape.hidden, shape.classes + 2)

    def forward(self, tokens: Tensor, features: Tensor) -> Tensor:
        events = self.embedding(tokens)
        if self.shape.features:
            events = events + self.features(features)
        state = self.dropout(self.gru(events)[0][:, -1])
        if self.shape.readout:
            state = self.readout(torch.cat([state, events[:, -1]], dim=1)).relu()
        return self.heads(state)


def padded(examples: Examples, events: np.ndarray, length: int) -> tuple[Tensor, Tensor]:
    """The prefixes that end with these events, padded in front."""
    back = np.arange(length - 1, -1, -1)
    real = back < positions_of(examples.offsets)[events, None]
    rows = np.where(real, events[:, None] - back, 0)
    tokens, features = examples.tokens[rows, 0] * real, examples.features[rows] * real[..., None]
    return torch.from_numpy(tokens), torch.from_numpy(features)


def plain_training_rate(
    shape: Architecture, settings: TrainSettings, examples: Examples, *, to_longest_case: bool
) -> float:
    network = PlainNetwork(shape, settings.dropout)
    optimizer = torch.optim.Adam(network.parameters())
    positions, batches = positions_of(examples.offsets), []
    for events in sampled(examples).reshape(-1, BATCH):
        length = (positions if to_longest_case else positions[events]).max()
        answers = examples.classes[events], np.log1p(examples.seconds[events]).astype(np.float32)
        batches.append((padded(examples, events, length), *map(torch.from_numpy, answers)))

    def epoch() -> None:
        for inputs, targets, times in batches:
            outputs = network(*inputs)
            loss = functional.cross_entropy(outputs[:, : shape.classes], targets)
            if shape.features:
                loss = loss + functional.l1_loss(outputs[:, shape.classes :], times)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    return SAMPLED_PREFIXES / timed(epoch, repeats=2).cpu


def sampled(examples: Examples) -> np.ndarray:
    return np.random.default_rng(0).choice(examples.events, SAMPLED_PREFIXES, replace=False)


def matrix_multiply_rate() -> float:
    square = torch.rand(1024, 1024)
    return 2 * len(square) ** 3 / timed(lambda: square @ square, repeats=10).cpu


def training_row(name: str, preset: str, log: EventLog) -> tuple[str, ...]:
    settings = TrainSettings(preset=preset)
    lessons = Lessons(log, Description.of(settings, log.activities))
    shape, examples = lessons.model.architecture, lessons.take(np.arange(log.cases))
    batch_size = settings.batch_size or batch_size_for(examples.events)
    trainer = Trainer(lessons, 60_000 / examples.events, batch_size, seed=0)
    ours = 60_000 / timed(lambda: trainer.train(shape.initial_weights(0), 1), REPEATS).cpu
    plain = [
        plain_training_rate(shape, settings, examples, to_longest_case=to) for to in (True, False)
    ]
    # Each weight outside the embedding is one multiply-add forwards and two backwards.
    share = ours * 6 * (shape.parameters - shape.sizes[0]) / matrix_multiply_rate()
    beside = (text for rate in plain for text in (f"{rate:,.0f}", f"{ours / rate:.0f}x"))
    return name, preset, f"{ours:,.0f}", *beside, f"{share:.0%}"


def predicting_row(name: str, prepared: EventLog) -> tuple[str, ...]:
    log, lifecycle = log_of(name), SUBJECTS[name].lifecycle
    predictor = fedpm.train(
        log, rounds=1, epochs=0.1, lifecycle=lifecycle, min_cases=1, personal=False, progress=False
    ).predictor
    examples = Lessons(prepared, predictor.model.description).take(np.arange(prepared.cases))
    whole = timed(lambda: predictor.predict_with_notes(log, every_prefix=True), REPEATS)
    ours = examples.events / whole.cpu

    network = PlainNetwork(predictor.model.description.architecture, 0).eval()
    positions, events = positions_of(examples.offsets), sampled(examples)[:, None]
    prefixes = [padded(examples, event, positions[event[0]]) for event in events]
    with torch.inference_mode():
        loop = len(prefixes) / timed(lambda: [network(*one) for one in prefixes], REPEATS).cpu
    return name, f"{ours:,.0f}", f"{loop:,.0f}", f"{ours / loop:.0f}x"


def run() -> list[Table]:
    torch.set_num_threads(1)
    training, predicting = [], []
    for name in LOGS:
        log = prepare(log_of(name), TrainSettings(lifecycle=SUBJECTS[name].lifecycle))
        for preset in ("default", "paper"):
            training.append(training_row(name, preset, log))
        predicting.append(predicting_row(name, log))

    method = f"""Targets a CPU second on one thread, the making of features included. The plain loop
trains the same layers from `torch.nn` with Adam, but with one output for each time and no record of
activities seen, on {SAMPLED_PREFIXES:,} random prefixes in ready-made batches of {BATCH}. It
pads each prefix to the log's longest case, as published code does, or only to the longest of its
batch. The last column is fedpm's arithmetic as a share of torch's rate on a product of two
1024 × 1024 matrices, measured in the same run."""
    loops = "Padded to longest case", "Ratio", "Padded within batch", "Ratio"
    headers = "Log", "Network", "fedpm", *loops, "Of matrix-multiply rate"
    how = """Prefixes a CPU second with the default shared network. fedpm's figure is the whole of
`predict(log, every_prefix=True)` on a log that is already read: preparation, features, network and
table. The loop only calls the same layers on each ready-made, unpadded prefix."""
    return [
        Table("Training speed", method, headers, training),
        Table("Prediction speed", how, ("Log", "fedpm", "A call a prefix", "Ratio"), predicting),
    ]
