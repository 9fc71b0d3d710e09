import numpy as np
import pytest

from molehunt.learn.loop import compile_function, compile_loop, device_name, gradient, keras, ops


def descent(weights, rate):
    optimizer = keras.optimizers.SGD(rate)
    optimizer.build(weights)
    return optimizer


def test_a_loop_makes_n_updates_a_run_and_reports_their_mean():
    weight = keras.Variable(0.0)
    optimizer = descent([weight], 0.25)

    def step(minimize, target):
        loss, before = minimize(optimizer, [weight], lambda: (ops.square(weight - target), weight * 1))
        return {"loss": loss, "before": before}

    run = compile_loop(step, [weight, *optimizer.variables], 3)
    assert run(np.float32(8)) == pytest.approx({"loss": (64 + 16 + 4) / 3, "before": (0 + 4 + 6) / 3})
    assert float(weight) == 7
    run(np.float32(-1))
    assert float(weight) == 0


def test_draws_inside_a_loss_differ_from_step_to_step():
    weight, seeds = keras.Variable(0.0), keras.random.SeedGenerator(0)
    optimizer = descent([weight], 1.0)

    def step(minimize):
        return {"loss": minimize(optimizer, [weight], lambda: weight * keras.random.uniform((), seed=seeds))}

    compile_loop(step, [weight, seeds.state, *optimizer.variables], 5)()
    again = keras.random.SeedGenerator(0)
    assert float(weight) == pytest.approx(-sum(float(keras.random.uniform((), seed=again)) for _ in range(5)))


def test_a_layers_own_loss_is_kept():
    class Penalised(keras.Layer):
        def build(self, shape):
            self.weight = self.add_weight((), initializer="ones")

        def call(self, x):
            self.add_loss(ops.square(self.weight))
            return x

    layer = Penalised()
    layer(ops.zeros((1,)))
    optimizer = descent(layer.weights, 0.25)

    def step(minimize, x):
        return {"loss": minimize(optimizer, layer.weights, lambda: ops.sum(layer(x)) + sum(layer.losses))}

    compile_loop(step, layer.variables + optimizer.variables, 2)(np.zeros(1, "float32"))
    assert float(layer.weight) == 0.25


def test_a_loss_may_hold_a_gradient():
    weight = keras.Variable(3.0)
    optimizer = descent([weight], 0.25)

    def step(minimize, x):
        def penalty():
            return ops.sum(ops.square(gradient(lambda value: weight * value, x)))

        return {"loss": minimize(optimizer, [weight], penalty)}

    compile_loop(step, [weight, *optimizer.variables], 1)(np.ones(1, "float32"))
    assert float(weight) == 1.5


def test_a_compiled_function_takes_any_number_of_rows():
    row_sums = compile_function(lambda x: ops.sum(x, axis=1), 2)
    for rows in (1, 3):
        assert np.asarray(row_sums(np.ones((rows, 2), "float32"))).tolist() == [2] * rows


def test_the_device_is_named_with_its_back_end():
    assert device_name().endswith(f" ({keras.backend.backend()})")
