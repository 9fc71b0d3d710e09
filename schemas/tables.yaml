# The lake's tables. A column is [Spark type, meaning]; `key` names what makes a row unique.
# `batch` numbers the ingest that a row came from or was computed after: it is how a step knows what is stale.

events:
  about: An event from any source.
  key: [source, id, time, user]
  columns:
    source: [string, "logon, device, file, http or email"]
    id: [string, The site's own id]
    time: [timestamp_ntz, The site's local time]
    day: [date, The date of `time`]
    user: [string, In upper case]
    pc: [string, "The machine, in upper case"]
    activity: [string, "logon, logoff; connect, disconnect; open, write, copy, delete; visit, upload, download; send, receive"]
    host: [string, "A URL's host, in lower case. The path is not kept"]
    filename: [string, As logged]
    to_removable: [boolean, The file went to a removable drive]
    from_removable: [boolean, The file came from one]
    sender: [string, In lower case]
    recipients: [array<string>, "To, then cc, then bcc, in lower case"]
    cc: [int, How many of the recipients were in cc]
    bcc: [int, How many were in bcc]
    size: [bigint, A message's bytes]
    attachments: [int, How many]
    sentiment: [float, "Of the content, from -1 to 1; null with no content"]
    length: [int, The content's characters]
    batch: [bigint, The ingest that added it]

rejects:
  about: A line that could not be read.
  columns:
    file: [string, Where it was]
    offset: [bigint, Its place in the file]
    source: [string, The file's source]
    reason: [string, What is wrong with it]
    text: [string, The line]
    batch: [bigint, The ingest that met it]

files:
  about: A file as one ingest read it. This is the ledger, and is written last.
  columns:
    file: [string, Its URI]
    source: [string, What it holds]
    size: [bigint, Bytes]
    signature: [string, Changes when the file does]
    lines: [bigint, "Data lines read: events + rejects + repeats"]
    events: [bigint, Rows added]
    rejects: [bigint, Lines that could not be read]
    repeats: [bigint, Rows that the lake already had]
    first_day: [date, Of its events]
    last_day: [date, Of its events]
    ingested_at: [timestamp, When it was read]
    batch: [bigint, The ingest that read it]

people:
  about: A user in one month's directory.
  key: [user, month]
  columns:
    user: [string, In upper case]
    month: [date, The month's first day]
    name: [string, Full name]
    email: [string, In lower case]
    role: [string, Peers are people with the same role]
    business_unit: [string, As listed]
    functional_unit: [string, As listed]
    department: [string, As listed]
    team: [string, As listed]
    supervisor: [string, "A name, not an id"]
    batch: [bigint, The ingest that last changed the row]

personalities:
  about: A user's Big Five scores. Only the `paper` feature set reads them.
  key: [user]
  columns:
    user: [string, In upper case]
    openness: [double, O]
    conscientiousness: [double, C]
    extraversion: [double, E]
    agreeableness: [double, A]
    neuroticism: [double, "N"]
    batch: [bigint, The ingest that last changed the row]

decoys:
  about: A file planted as bait.
  key: [filename, pc]
  columns:
    filename: [string, Its path]
    pc: [string, "The machine, in upper case"]
    batch: [bigint, The ingest that added it]

labels:
  about: An answer row, of the sets that apply.
  columns:
    source: [string, The event's source]
    id: [string, The event's id]
    user: [string, The account that it was under]
    day: [date, Its day]
    scenario: [int, From 1]
    insider: [string, The insider's user id]
    found: [boolean, "It is in `events`, as of the last ingest"]

daily:
  about: A user's day, summed up, before any history is applied. It has a column for each measure.
  key: [user, day]
  columns:
    user: [string, In upper case]
    day: [date, The day]
    batch: [bigint, The last ingest that it saw]
    fingerprint: [string, Of the feature definitions and site settings]

user_days:
  about: A user's day with any event. It has a column for each feature.
  key: [user, day]
  columns:
    user: [string, In upper case]
    day: [date, The day]
    batch: [bigint, The last ingest that it saw]
    fingerprint: [string, Of the feature definitions and site settings]

checks:
  about: A day's last result at the quality gate.
  key: [day]
  columns:
    day: [date, The day]
    passed: [boolean, No check of severity error failed]
    errors: [array<string>, Why it failed]
    warnings: [array<string>, What was odd]
    volumes: ["map<string,bigint>", Events by source]
    users: ["map<string,bigint>", Users by source]
    batch: [bigint, The last ingest that it saw]

synthetic:
  about: A generated attack day. It has a column for each feature trained on.
  columns:
    method: [string, The augmenter]
    split: [string, "The fold whose users the generator never saw, or `all`"]
    scenario: [int, From 1]
    inputs: [string, That of its generator]

generators:
  about: An augmenter as fitted on one split.
  key: [method, split]
  columns:
    method: [string, The augmenter]
    split: [string, As in `synthetic`]
    inputs: [string, A digest of the rows and settings that it saw]
    trials: [string, "Hyperopt's trials, as JSON"]
    fidelity: [string, "SPCA, similarity and the rest, as JSON"]

models:
  about: A trained model.
  key: [id]
  columns:
    id: [string, Its name in `scores`]
    created_at: [timestamp, When it was trained]
    recipe: [string, "Its candidate, such as hybrid+spcagan"]
    supervised: [boolean, It was trained on labels]
    promoted: [boolean, It is the one that scores]
    promotion: [int, "Its place in the order of promotions, for rolling back"]
    fingerprint: [string, Of the features that it saw]
    inputs: [string, A digest of the rows and settings that it saw]
    versions: ["map<string,bigint>", The versions of the tables that it saw]
    settings: [string, As JSON]
    metrics: [string, "Every candidate's figures on held-out users, as JSON"]
    tensors: ["array<struct<name:string,dtype:string,shape:array<int>,data:binary>>", Its weights]

scores:
  about: A user-day, once.
  key: [user, day]
  columns:
    user: [string, In upper case]
    day: [date, The day]
    score: [double, "From 0 to 1, higher is worse; a probability once there are labels"]
    uncertainty: [double, From 0 to 1]
    scenario: [int, The likeliest one; null without labels]
    reasons: [array<string>, "The model's top reasons, for scores of 0.02 and over"]
    model: [string, Its id]
    in_sample: [boolean, The model was trained on this user's days up to this one or later]
    batch: [bigint, That of the `user_days` row scored]

alerts:
  about: A case for an analyst.
  key: [id]
  columns:
    id: [string, The same on every rerun]
    user: [string, In upper case]
    day: [date, The day that it opened]
    last_day: [date, The last day that added to it]
    peak_day: [date, The day with its highest score]
    risk: [double, "From 0 to 100, at its highest"]
    reasons: [array<string>, "Sentences, from the peak day"]
    scenario: [int, The likeliest one; null without labels]
    uncertainty: [double, On the peak day]
    status: [string, "open, lapsed, confirmed or benign"]
    watched: [boolean, The person is on the watchlist]

actions:
  about: Something that a person did. Rows are only ever added.
  columns:
    at: [timestamp, When]
    by: [string, Who]
    action: [string, "verdict, suppress, watch, reveal, accept, promote, rollback or erase"]
    subject: [string, "A case's id, a model's id, a pseudonym, or the hash of someone erased"]
    user: [string, Whom it concerns]
    first_day: [date, The first day that it covers]
    last_day: [date, The last]
    value: [string, "For a verdict, confirmed or benign"]
    note: [string, Why]

runs:
  about: A `run` or `nightly` that ended.
  columns:
    started_at: [timestamp, When]
    seconds: [double, How long it took]
    command: [string, run or nightly]
    status: [int, Its exit status]
    summary: [string, As JSON]
