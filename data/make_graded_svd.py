"""Prints graded_svd.txt: a complex matrix B, column scales d, and the singular values of B d."""

import random

import mpmath

SIZE = 24


def main() -> None:
    mpmath.mp.dps = 400
    rng = random.Random(1)
    columns = [
        [complex(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(SIZE)] for _ in range(SIZE)
    ]
    # In close pairs, so that the rotations are not all tiny.
    log_scales = [min(200.0, -200 + 400 / 11 * (k // 2) + k % 2 * 0.3) for k in range(SIZE)]
    rng.shuffle(log_scales)
    matrix = mpmath.matrix(columns).T * mpmath.diag([mpmath.exp(x) for x in log_scales])
    print(SIZE)
    for column in columns:
        print(*(f"{z.real!r} {z.imag!r}" for z in column))
    print(*map(repr, log_scales))
    values = mpmath.svd_c(matrix, compute_uv=False)
    print(*(mpmath.nstr(mpmath.log(value), 22) for value in sorted(values, reverse=True)))


if __name__ == "__main__":
    main()
