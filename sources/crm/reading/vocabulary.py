"""The words that tell a name from the rest of a sentence. All are in lower case."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


PARTICLES = _words("de del della der den di da das do dos du la le van von ter ten bin ibn bint al el y af zu")
HONORIFICS = _words("dr mr mrs ms mx prof sir dame")
ABBREVIATIONS = HONORIFICS | _words(
    "st jr sr vs etc approx no tel ext jan feb mar apr jun jul aug sep sept oct nov dec"
)

# These end a name, however they are written.
FUNCTION_WORDS = _words("""
    a about after again all also an and another any are around as at back be because been before both briefly but by
    called can could during each earlier every few finally for from had has have he her here hers him his how i if in
    into is it its just last later many me more most my need needs next no nobody none not now of off on once one or
    our out over re regarding said says several she should since so some somebody someone than that the their them then
    there these they this those three to today together tomorrow tonight too twice two up us very via want wanted wants
    was we were what when where which while who whose with would yesterday you your everyone everybody anyone
    monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri
    email e-mail phone mobile cell tel follow remind interested looking asked discussed likes prefers works went
    myself well apparently maybe think btw fyi
""")

# Things that one meets, or meets with or at, and that are not names.
ORDINARY = _words("""
    accountant accounting accounts agency airport approval bank bar board boss breakfast brother budget business cafe
    café candidate candidates ceo cfo church class client clients coffee colleague colleagues college committee company
    compliance conference contractor council criteria crew cto customer customers dad daily deadline deadlines demand
    demo dentist department design dinner director doctor drinks early engineer engineering engineers event family
    finance folks founder founders friend friends goal goals good great group guy guys gym half heavy high home hotel hr
    huge husband important interesting investor investors it kids landlord lawyer lawyers lead leadership legal length
    little local lot lots lunch management manager marketing meeting meetup milestone milestones minimum mom monthly mum
    needs neighbor neighbour new nice night noon numbers objectives office old online ops other others parents partner
    partners party payroll people person potential procurement product project prospect prospects pushback quarterly
    quota recruiter resistance restaurant revenue sales school security senior sister sla spec staff standards standup
    starbucks strong success summit supplier suppliers support target targets team teams tech tight university vendor
    vendors weekly wife work zoom slack skype series operations communications production administration
    account address invoice login password username
""")
ORDINARY_ENDINGS = ("tion", "tions", "sions", "ments", "ness", "ities", "ology", "ously", "ically")

COMPANY_ENDINGS = _words("inc llc llp ltd plc corp corporation gmbh labs technologies industries ventures holdings")

ROLES = _words("""
    ceo cto cfo coo cmo cio ciso cpo cro vp svp evp pm gm md president founder cofounder co-founder owner partner
    director head lead manager engineer developer designer analyst consultant recruiter investor lawyer counsel attorney
    professor researcher scientist architect chief chair officer editor journalist advisor adviser associate principal
    assistant accountant buyer rep executive intern coach producer
""")

# Verbs that open a task: with a date, the clause is a reminder.
TASK_VERBS = _words("""
    ask book buy call cancel chase check circle confirm contact email find finish get introduce invite message order pay
    phone pick ping prepare reach renew reply review ring schedule send share submit text thank touch write
""")
