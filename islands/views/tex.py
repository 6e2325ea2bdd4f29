"""Escapes a user's text, so that LaTeX prints it as it was typed."""

# ruff: noqa: RUF001, SIM905

import re

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"}
ESCAPES |= {character: f"{{{character}}}" for character in "[]*"}  # or `\\` takes them as its options
ESCAPES |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # the default text font has only curly ones
}

# pdfLaTeX refuses these in text, and conditions are often named with them.
SYMBOLS = dict(
    pair.split(":")
    for pair in r"""
    α:\alpha β:\beta γ:\gamma δ:\delta ε:\varepsilon ϵ:\epsilon ζ:\zeta η:\eta θ:\theta ϑ:\vartheta ι:\iota
    κ:\kappa λ:\lambda μ:\mu ν:\nu ξ:\xi ο:o π:\pi ρ:\rho σ:\sigma ς:\varsigma τ:\tau υ:\upsilon φ:\varphi
    ϕ:\phi χ:\chi ψ:\psi ω:\omega Γ:\Gamma Δ:\Delta Θ:\Theta Λ:\Lambda Ξ:\Xi Π:\Pi Σ:\Sigma Υ:\Upsilon Φ:\Phi
    Ψ:\Psi Ω:\Omega ≤:\leq ≥:\geq ≠:\neq ≈:\approx ∞:\infty −:-
    """.split()
)
ESCAPES |= {character: f"${command}$" for character, command in SYMBOLS.items()}
TABLE = str.maketrans(ESCAPES)


def escape(text: str) -> str:
    # TeX would join a doubled dash, comma or apostrophe into another sign.
    return re.sub(r"([-,'])(?=\1)", r"\1{}", text.translate(TABLE))
