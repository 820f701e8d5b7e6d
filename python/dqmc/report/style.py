"""The page's style sheet."""

STYLE = """
body {font: 16px/1.5 system-ui, sans-serif; color: #1c2126; background: white; max-width: 62rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word}
h1 {margin: 0; font-size: 1.9rem}
h2 {margin: 2.2rem 0 .8rem; font-size: 1.35rem; border-bottom: 1px solid #c9d0d6}
h3 {margin: 1.5rem 0 .4rem; font-size: 1.05rem}
.subtitle {margin: .2rem 0 .5rem; color: #56606a}
nav a {display: inline-block; margin-right: 1.1rem; color: #1a5fb4; text-decoration: none}
code, pre {font: .86em ui-monospace, "DejaVu Sans Mono", monospace}
pre {background: #f4f6f8; padding: .8rem; white-space: pre-wrap}
ul {margin: .3rem 0; padding-left: 1.3rem}
small, figcaption {color: #56606a; font-size: .84rem}
details {margin: .5rem 0}
summary {cursor: pointer; color: #1a5fb4}
table {border-collapse: collapse; font-size: .92rem; font-variant-numeric: tabular-nums}
th, td {padding: .18rem .65rem; text-align: left}
td {white-space: nowrap}
th {border-bottom: 1px solid #8b959e; vertical-align: bottom}
thead + tbody tr:nth-child(even) {background: #f4f6f8}
.scalars {width: 100%}
.scalars td:last-child {white-space: normal; min-width: 14rem}
.math {font-family: "STIX Two Text", Cambria, "Times New Roman", "DejaVu Serif", serif;
  overflow-wrap: normal}
sub, sup {font-size: .7em; line-height: 0; white-space: nowrap}
.stack {display: inline-flex; flex-direction: column; vertical-align: .55em}
.stack > * {line-height: 1.1}
.sum {display: inline-flex; flex-direction: column; align-items: center; margin: 0 .15em}
.sum > span {font-size: 1.45em; line-height: 1.1}
.sum > small {font-size: .65em; line-height: 1.3; color: inherit}
.hamiltonian {width: 100%}
.hamiltonian > * > tr > td {vertical-align: baseline; padding: .3rem .2rem; font-size: 1.15rem;
  white-space: normal}
.hamiltonian > * > tr > td:first-child {text-align: right; white-space: nowrap; width: 1%}
.hamiltonian > * > tr > td:last-child {width: 32%; padding-left: 1rem; font-size: .88rem;
  color: #56606a}
.hamiltonian div > .math:only-child {color: #1c2126}
.hamiltonian summary {font: .88rem system-ui, sans-serif}
.gallery {display: grid; grid-template-columns: 1fr 1fr; grid-auto-flow: dense; gap: 1rem 1.5rem;
  margin-top: 1rem}
figure {margin: 0; break-inside: avoid}
figure.wide {grid-column: 1 / -1}
img {width: 100%}
@media (max-width: 40rem) {
  .gallery {grid-template-columns: 1fr}
  .hamiltonian > * > tr {display: grid; grid-template-columns: 3.6rem 1fr; align-items: baseline}
  .hamiltonian > * > tr > td:nth-child(n) {width: auto}
  .hamiltonian > * > tr > td:last-child {grid-column: 2}
}
@media print {nav {display: none} h2, h3 {break-after: avoid}}
"""
