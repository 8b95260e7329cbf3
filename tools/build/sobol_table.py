"""Packs Joe and Kuo's direction numbers, as SciPy ships them, for host/ops/sobol/directions.c.

Usage: sobol_table.py .../scipy/stats/_sobol_direction_numbers.npz > direction_numbers.bin

After the header line comes a stream of bits, the lowest of each byte and number first. Each
dimension from the second has its degree s in 5 bits, its polynomial's s - 1 inner coefficients, and
its initial numbers m_1 to m_s. As m_k is odd and below 2^k, it takes k - 1 bits.
"""

import sys

import numpy as np

HEADER = b"gpuprim-sobol 1\n"


def bits_of(number: int, width: int) -> list[int]:
    return [number >> bit & 1 for bit in range(width)]


def main(path: str) -> None:
    with np.load(path) as archive:
        polynomials, initials = archive["poly"].tolist(), archive["vinit"].tolist()
    bits: list[int] = []
    for polynomial, initial in zip(polynomials[1:], initials[1:], strict=True):
        degree = polynomial.bit_length() - 1
        bits += bits_of(degree, 5) + bits_of(polynomial >> 1, degree - 1)
        for k in range(degree):
            bits += bits_of(initial[k] >> 1, k)
    sys.stdout.buffer.write(HEADER + np.packbits(bits, bitorder="little").tobytes())


if __name__ == "__main__":
    main(sys.argv[1])
