import numpy as np
from flwr.app import Array, ArrayRecord, Message, MessageType, MetricRecord, RecordDict
from flwr.serverapp.strategy import FedAdam

from fedpm.simulation.grid import LocalGrid
from fedpm_server.prediction.optimizer import optimize
from tests.prediction.samples import settings, train


def test_fedadam_takes_the_steps_of_flowers():
    LocalGrid({}).close()  # A Message needs a run.
    random, job = np.random.default_rng(0), settings(strategy="fedadam")
    weights, moments = np.zeros(50, np.float32), {}
    flowers = FedAdam(eta=job.server_rate, beta_1=0.5, beta_2=0.9)
    for number in range(1, 6):
        mean = weights + random.normal(0, 0.1, 50).astype(np.float32)
        flowers.current_arrays = {"w": weights}
        sent = {"a": ArrayRecord({"w": Array(mean)}), "m": MetricRecord({"num-examples": 1})}
        reply = Message(RecordDict(sent), reply_to=Message(RecordDict(), 0, MessageType.TRAIN))
        expected = flowers.aggregate_train(number, [reply])[0]["w"].numpy()
        weights, moments = optimize(job, number, weights, mean, moments)
        np.testing.assert_allclose(weights, expected, rtol=1e-6)
        assert np.abs(weights - mean).max() > 0.05


def test_a_job_with_fedadam_moves_no_weight_further_than_its_rate():
    def furthest_move(**options):
        model = train(rounds=1, **options).predictor.model
        return np.abs(model.weights - model.description.architecture.initial_weights(0)).max()

    assert furthest_move(strategy="fedadam", server_rate=0.001) < 0.001 < furthest_move() / 10
