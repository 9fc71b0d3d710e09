# The files that `ingest` reads. A new source is one entry.
#
# table    where its rows go
# names    words that mark its files, in their names; the source's own name by default
# usual    its absence is reported (true by default)
# monthly  a file covers the month in its name
# columns  by header name:
#   kind       how it is read: text (the default), words, upper, user, time, activity, host, address,
#              addresses, flag, integer, number, count or content
#   into       the table's column, if that has another name
#   counted    also keep the list's length, under the header's name
#   need       value (every row has one), column (the header has it; the default) or nothing
#   default    the value of an optional column that the header lacks
#   unless     the default holds only if the header lacks this column too
# activities  our word, and the other words for it

logon:
  table: events
  names: [logon, logons]
  columns:
    <<: &event
      id: {need: value}
      date: {kind: time, into: time, need: value}
      user: {kind: user, need: value}
      pc: {kind: upper}
    activity: {kind: activity, need: value}
  activities:
    logon: [login]
    logoff: [logout]

device:
  table: events
  names: [device, devices]
  columns:
    <<: *event
    activity: {kind: activity, need: value}
  activities:
    connect: [insert]
    disconnect: [remove]

file:
  table: events
  names: [file, files]
  columns:
    <<: *event
    filename: {}
    # A log with no activities lists only copies to a removable drive.
    activity: {kind: activity, need: nothing, default: copy}
    to_removable_media: {kind: flag, into: to_removable, need: nothing, default: "true", unless: activity}
    from_removable_media: {kind: flag, into: from_removable, need: nothing, default: "false", unless: activity}
    content: &content {kind: content, need: nothing}
  activities:
    open: [file open]
    write: [file write]
    copy: [file copy]
    delete: [file delete]

http:
  table: events
  columns:
    <<: *event
    url: {kind: host, into: host}
    activity: {kind: activity, need: nothing, default: visit}
    content: *content
  activities:
    visit: [www visit]
    upload: [www upload]
    download: [www download]

email:
  table: events
  names: [email, emails]
  columns:
    <<: *event
    to: {kind: addresses, into: recipients}
    cc: {kind: addresses, into: recipients, counted: true, need: nothing, default: ""}
    bcc: {kind: addresses, into: recipients, counted: true, need: nothing, default: ""}
    from: {kind: address, into: sender}
    activity: {kind: activity, need: nothing, default: send}
    size: {kind: integer, need: nothing}
    attachments: {kind: count, need: nothing}
    content: *content
  activities:
    send: []
    receive: [view]

ldap:
  table: people
  monthly: true
  columns:
    user_id: {kind: user, into: user, need: value}
    employee_name: {kind: words, into: name, need: nothing}
    email: {kind: address, need: nothing}
    role: {kind: words}
    business_unit: {kind: words, need: nothing}
    functional_unit: {kind: words, need: nothing}
    department: {kind: words, need: nothing}
    team: {kind: words, need: nothing}
    supervisor: {kind: words, need: nothing}

psychometric:
  table: personalities
  names: [psychometric, psychometrics]
  usual: false
  columns:
    user_id: {kind: user, into: user, need: value}
    "O": {kind: number, into: openness}
    "C": {kind: number, into: conscientiousness}
    "E": {kind: number, into: extraversion}
    "A": {kind: number, into: agreeableness}
    "N": {kind: number, into: neuroticism}

decoy:
  table: decoys
  names: [decoy, decoys]
  usual: false
  columns:
    decoy_filename: {into: filename, need: value}
    pc: {kind: upper, need: value}
