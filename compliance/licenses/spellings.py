"""The names that people, Trove classifiers and legacy Fedora tags give to single licences."""

import re

from compliance.base.patterns import lazy_pattern

_FILLER = lazy_pattern(r"\b(the|licen[cs]ed?|version|software|gnu)\b|\bv\.?(?=\s*\d)")
_ABBREVIATION = lazy_pattern(r"\s*\([\w.+-]+( [\d.]+)?\)")
_PROPRIETARY = lazy_pattern(
    r"(?!non)(\w+[ /])?(commercial|proprietary)( software)?( licen[cs]e)?", re.IGNORECASE
)
_GNU = lazy_pattern(r"(agpl|lgpl|gpl)v?(1|2|3|21)?0?(\+|orlater|oranylater|only)?")
_GNU_TITLES = (
    ("afferogeneralpublic", "agpl"),
    ("afferogpl", "agpl"),
    ("libraryorlessergeneralpublic", "lgpl"),
    ("lessergeneralpublic", "lgpl"),
    ("librarygeneralpublic", "lgpl"),
    ("lessergpl", "lgpl"),
    ("generalpublic", "gpl"),
)
_GNU_VERSIONS = {"gpl": ("1", "2", "3"), "lgpl": ("2", "21", "3"), "agpl": ("3",)}

_SPELLINGS = {
    "Apache-2.0": "apache2 apache20 asl20 asl2",
    "Apache-1.1": "asl11",
    "Artistic-2.0": "artistic20",
    "BSD-2-Clause": "bsd2 bsd2clause 2clausebsd simplifiedbsd freebsd",
    "BSD-3-Clause": "bsd3 bsd3clause 3clausebsd newbsd bsdnew modifiedbsd revisedbsd"
    " edl10 eclipsedistribution eclipsedistribution10",
    "BSD-4-Clause": "bsdwithadvertising",
    "BSL-1.0": "boost boost10",
    "CC0-1.0": "cc0 cc010universal cc010universalcc010publicdomaindedication",
    "CDDL-1.0": "cddl cddl10 commondevelopmentanddistribution10",
    "CDDL-1.1": "cddl11 commondevelopmentanddistribution11",
    "CDDL-1.1 OR GPL-2.0-only WITH Classpath-exception-2.0": "cddl+gplv2withclasspathexception"
    " cddl+gpl2withclasspathexception",
    "CECILL-2.1": "ceacnrsinrialogiciellibre21",
    "CECILL-B": "cecillbfreeagreement",
    "CECILL-C": "cecillcfreeagreement",
    "CPL-1.0": "cpl commonpublic",
    "EPL-1.0": "epl epl10 eclipsepublic10",
    "EPL-2.0": "epl20 eclipsepublic20",
    "EUPL-1.1": "eupl11 europeanunionpublic11",
    "EUPL-1.2": "eupl12 europeanunionpublic12",
    "GPL-2.0-only WITH Classpath-exception-2.0": "gpl2wcpe gplv2withclasspathexception"
    " gpl2withclasspathexception generalpublic2withclasspathexception",
    "GPL-2.0-only WITH GCC-exception-2.0": "gplv2withlinkingexception",
    "GPL-2.0-only WITH Universal-FOSS-exception-1.0": "gplv2withfossexception",
    "HPND": "historicalpermissionnoticeanddisclaimer",
    "IPL-1.0": "ibm ibmpublic",
    "ISC": "isc iscl",
    "LicenseRef-Apache": "apache",
    # "BSD" alone does not say how many clauses.
    "LicenseRef-BSD": "bsd",
    "LicenseRef-Public-Domain": "publicdomain",
    "MIT": "mit expat bouncycastle",
    "MIT-CMU": "cmu",
    "MIT-0": "mitnoattribution",
    "MPL-1.0": "mplv10 mpl10 mozillapublic10",
    "MPL-1.1": "mplv11 mpl11 mozillapublic11",
    "MPL-2.0": "mplv20 mplv2 mpl2 mpl20 mozillapublic20",
    "NCSA": "universityofillinoisncsaopensource",
    "OLDAP-2.8": "openldap",
    "OSL-3.0": "osl30 open30",
    "PostgreSQL": "postgresql",
    "PSF-2.0": "psf psfl python pythonfoundation",
    "QPL-1.0": "qpl qtpublic",
    "Sleepycat": "sleepycat",
    "Unlicense": "unlicense",
    "UPL-1.0": "upl universalpermissive",
    "Zlib": "zlib zliblibpng",
    "ZPL-2.1": "zplv21 zpl21",
}
_BY_SPELLING = {key: spdx for spdx, keys in _SPELLINGS.items() for key in keys.split()}


def spdx_of(name: str) -> str | None:
    """Return the identifier for `name`, if the whole of it is the name of one licence."""
    for text in (name, _ABBREVIATION.sub("", name)):
        key = re.sub(r"[^a-z0-9+]", "", _FILLER.sub("", text.lower())) + "+" * (">=" in text)
        if found := _BY_SPELLING.get(key) or _gnu(key):
            return found
    return "LicenseRef-Proprietary" if _PROPRIETARY.fullmatch(name.strip()) else None


def _gnu(key: str) -> str | None:
    for title, short in _GNU_TITLES:
        key = key.replace(title, short)
    if not (match := _GNU.fullmatch(key)):
        return None
    family, version, scope = match.groups()
    if version is None and scope in (None, "only"):
        return f"LicenseRef-{family.upper()}"
    if version is None:
        # Fedora's `GPL+` means any version.
        version, scope = _GNU_VERSIONS[family][0], "+"
    if version not in _GNU_VERSIONS[family]:
        return None
    number = "2.1" if version == "21" else f"{version}.0"
    return f"{family.upper()}-{number}-{'only' if scope in (None, 'only') else 'or-later'}"
