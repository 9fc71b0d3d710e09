# A measure sums up one user's day, and its transforms compare it with the past or with peers.
# The Spark expression, the expectations, docs/features.md, the reasons and the fingerprint all come from here.
#
#   source      the log that it reads; all of them if left out
#   where       SQL over `events` and the columns that features/describe.py adds
#   value       an SQL aggregate; a count of events if left out
#   distinct    instead of `value`: count this column's different values
#   says        what an analyst reads; {n} is the value and {s} a plural ending
#   unit        count (whole, from 0), amount (from 0), clock (0 to 24), flag (0 or 1) or tone (-100 to 100)
#   transforms  any of those at the end of this file
#   sets        default, paper or both. The paper set takes no transforms.
#   sign        the kind of conduct that a rise points to. The model that needs no labels reads only these.

measures:
  # Logons
  logons:
    source: logon
    where: activity = 'logon'
    says: "{n} logon{s}"
    sets: [paper]
  logoffs:
    source: logon
    where: activity = 'logoff'
    says: "{n} logoff{s}"
    sets: [paper]
  late_logons:
    source: logon
    where: activity = 'logon' AND late
    says: "{n} logon{s} outside working hours"
    transforms: [own, peers]
    sets: [default, paper]
    sign: odd hours
  late_logoffs:
    source: logon
    where: activity = 'logoff' AND late
    says: "{n} logoff{s} outside working hours"
    sets: [paper]
  first_logon:
    source: logon
    where: activity = 'logon'
    value: min(hour)
    unit: clock
    says: "First logon at {n}"
    sets: [default, paper]
  last_logon:
    source: logon
    where: activity = 'logon'
    value: max(hour)
    unit: clock
    says: "Last logon at {n}"
    sets: [paper]
  last_logoff:
    source: logon
    where: activity = 'logoff'
    value: max(hour)
    unit: clock
    says: "Last logoff at {n}"
    sets: [default, paper]
  active_hours:
    source: logon
    distinct: whole_hour
    says: "Logons or logoffs in {n} different hour{s}"
    sets: [paper]
  machines:
    source: logon
    distinct: pc
    says: "{n} machine{s} used"
    transforms: [novelty, others]
    sets: [default, paper]
    sign: machines
  late_machines:
    source: logon
    where: late
    distinct: pc
    says: "{n} machine{s} used outside working hours"
    sets: [paper]
  late_events:
    where: late
    says: "{n} event{s} outside working hours"
    transforms: [own]
    sign: odd hours

  # Removable drives
  usb_connects:
    source: device
    where: activity = 'connect'
    says: "{n} USB connection{s}"
    transforms: [own, trend, peers]
    sets: [default, paper]
    sign: removable drives
  usb_disconnects:
    source: device
    where: activity = 'disconnect'
    says: "{n} USB drive{s} removed"
    transforms: [own]
    sets: [default, paper]
  usb_hours:
    source: device
    where: activity = 'connect'
    distinct: whole_hour
    says: "USB drives connected in {n} different hour{s}"
    transforms: [own]
    sets: [default, paper]
  late_usb_connects:
    source: device
    where: activity = 'connect' AND late
    says: "{n} USB connection{s} outside working hours"
    transforms: [own]
    sets: [default, paper]
    sign: odd hours
  usb_machines:
    source: device
    where: activity = 'connect'
    distinct: pc
    says: "USB drives used on {n} machine{s}"
    transforms: [novelty, others]
    sets: [default, paper]
    sign: machines

  # Files
  file_events:
    source: file
    says: "{n} file event{s}"
    sets: [paper]
  files_to_usb:
    source: file
    where: to_removable
    says: "{n} file{s} copied to a removable drive"
    transforms: [own, peers]
    sets: [default, paper]
    sign: removable drives
  late_file_events:
    source: file
    where: late
    says: "{n} file event{s} outside working hours"
    sets: [default, paper]
  programs:
    source: file
    where: extension IN ('exe', 'dll', 'msi', 'bat', 'ps1', 'sh')
    says: "{n} program file{s} handled"
    transforms: [own]
    sets: [default, paper]
    sign: tools
  archives:
    source: file
    where: extension IN ('zip', '7z', 'rar', 'tar', 'gz')
    says: "{n} archive{s} handled"
    sets: [paper]
  decoy_touches:
    source: file
    where: decoy
    says: "{n} decoy file event{s}"
    transforms: [own]
    sign: machines

  # Web
  visits:
    source: http
    says: "{n} web visit{s}"
    transforms: [own, trend]
    sets: [default, paper]
  late_visits:
    source: http
    where: late
    says: "{n} web visit{s} outside working hours"
    sets: [default, paper]
  hosts:
    source: http
    distinct: host
    says: "{n} web host{s} visited"
    transforms: [novelty, habit]
    sets: [default, paper]
  uploads:
    source: http
    where: activity = 'upload'
    says: "{n} web upload{s}"
    transforms: [own]
    sign: uploads
  page_tone:
    source: http
    value: avg(tone)
    unit: tone
    says: "Pages read had a tone of {n} (-100 to 100)"
    sets: [paper]
  negative_pages:
    source: http
    where: tone < -50
    says: "{n} page{s} read with a negative tone"
    sets: [paper]
  job_site_visits:
    source: http
    where: category = 'jobs'
    says: "{n} visit{s} to job sites"
    transforms: [peers]
    sets: [default, paper]
  job_sites:
    source: http
    where: category = 'jobs'
    distinct: host
    says: "{n} job site{s} visited"
    transforms: [own, trend, novelty, habit]
    sign: job search
  job_site_sittings:
    source: http
    where: category = 'jobs'
    distinct: quarter_hour
    says: "Job sites visited in {n} different quarter hour{s}"
    transforms: [own, trend]
  leak_site_visits:
    source: http
    where: category = 'leaks'
    says: "{n} visit{s} to leak or paste sites"
    transforms: [own]
    sets: [default, paper]
    sign: leaks
  hacking_site_visits:
    source: http
    where: category = 'hacking'
    says: "{n} visit{s} to hacking or spyware sites"
    transforms: [own]
    sets: [default, paper]
    sign: tools
  storage_site_visits:
    source: http
    where: category = 'cloud_storage'
    says: "{n} visit{s} to cloud storage"
    transforms: [own]
    sign: uploads
  webmail_site_visits:
    source: http
    where: category = 'webmail'
    says: "{n} visit{s} to webmail"

  # Mail
  mails:
    source: email
    where: activity = 'send'
    says: "{n} message{s} sent"
    transforms: [own]
    sets: [default, paper]
  late_mails:
    source: email
    where: activity = 'send' AND late
    says: "{n} message{s} sent outside working hours"
    sets: [default, paper]
  outside_mails:
    source: email
    where: activity = 'send' AND size(outsiders) > 0
    says: "{n} message{s} sent outside the company"
    sets: [paper]
  private_mails:
    source: email
    where: private
    says: "{n} message{s} from a work address to outsiders alone"
    transforms: [own, trend, peers]
    sign: outside mail
  private_attachments:
    source: email
    where: private
    value: sum(attachments)
    says: "{n} attachment{s} sent to outsiders alone"
    transforms: [own]
    sign: outside mail
  private_contacts:
    source: email
    where: private
    distinct: outsiders
    says: "{n} outside contact{s} written to with no colleague copied"
    transforms: [novelty, habit]
    sign: outside mail
  personal_mails:
    source: email
    where: activity = 'send' AND NOT from_work
    says: "{n} message{s} sent from a personal address"
    sets: [paper]
  recipients:
    source: email
    where: activity = 'send'
    distinct: recipients
    says: "{n} recipient{s} written to"
    transforms: [novelty]
    sets: [default, paper]
  widest_mail:
    source: email
    where: activity = 'send'
    value: max(size(recipients))
    says: "One message went to {n} recipient{s}"
    sets: [default, paper]
  cc_mails:
    source: email
    where: activity = 'send' AND cc > 0
    says: "{n} message{s} with copies"
    sets: [paper]
  bcc_mails:
    source: email
    where: activity = 'send' AND bcc > 0
    says: "{n} message{s} with blind copies"
    sets: [paper]
  attachments:
    source: email
    where: activity = 'send'
    value: sum(attachments)
    says: "{n} attachment{s} sent"
    sets: [paper]
  mail_kilobytes:
    source: email
    where: activity = 'send'
    value: sum(size DIV 1000)
    says: "{n} KB of mail sent"
    sets: [default, paper]
  mail_tone:
    source: email
    where: activity = 'send'
    value: avg(tone)
    unit: tone
    says: "Mail sent had a tone of {n} (-100 to 100)"
    sets: [default, paper]
  negative_mails:
    source: email
    where: activity = 'send' AND tone < -50
    says: "{n} message{s} sent with a negative tone"
    sets: [default, paper]

  # The calendar
  weekend:
    value: max(int(weekend))
    unit: flag
    says: Active at the weekend
    sets: [default, paper]
  holiday:
    value: max(int(holiday))
    unit: flag
    says: Active on a holiday
    sets: [default, paper]

# Columns of `personalities`, 0 where unknown. They are in the paper set only.
traits: [openness, conscientiousness, extraversion, agreeableness, neuroticism]

# The columns that each transform adds, as MEASURE_SUFFIX. features/history.py and peers.py compute them.
# In `says`, {today} is the measure's own sentence with its baselines, {bare} is that sentence alone,
# {recent} is it for the recent daily mean, and {n} is this column. `context` columns explain; no model reads them.
transforms:
  own:
    usual: {unit: amount, context: true, about: "The mean over the baseline: the last 120 days but for the latest 42"}
    z: {unit: change, about: "Today against the baseline, in standard deviations"}
    excess: {unit: change, about: "Today less the baseline's median, which a few wild days do not move"}
    rank: {unit: share, about: "The share of the last 120 days that were below today"}
  trend:
    week: {unit: change, about: "The last week's daily mean, less the baseline's", says: "{recent} a day over the last week; usually {usual}"}
    month: {unit: change, about: "The same for four weeks", says: "{recent} a day over the last four weeks; usually {usual}"}
    month_z: {unit: change, about: "That, in standard deviations", says: "{recent} a day over the last four weeks; usually {usual}"}
    peaks: {unit: count, about: "Days in the last four weeks above anything in the baseline", says: "{today}; {n} day{s} in the last four weeks topped any earlier one"}
  novelty:
    new: {unit: count, about: "Today's values not seen for this user in the last 120 days", says: "{bare}, {n} for the first time"}
  habit:
    unfamiliar: {unit: count, about: "Today's values not seen until the last four weeks", says: "{bare}, {n} unknown to this person a month ago"}
    adopted: {unit: count, about: "Those of them already used on another day since", says: "{bare}, {n} taken up in the last four weeks"}
    habits: {unit: count, about: "Such values used on three days or more, today or not", says: "{bare}; {n} new one{s} became a habit in the last four weeks"}
    rising_today: {unit: count, about: "Today's values that are used much more in the last four weeks than before", says: "{bare}, {n} of them in much heavier use than a month ago"}
    rising: {unit: count, about: "Such values, today or not", says: "{bare}; {n} in much heavier use over the last four weeks"}
    strongest: {unit: count, about: "Most uses of one value not seen until the last eight weeks", says: "{bare}; one that is new in the last eight weeks has come up {n} time{s}"}
    strongest_today: {unit: count, about: "The same, among today's values", says: "{bare}; one of them, new in the last eight weeks, has come up {n} time{s}"}
  others:
    others: {unit: count, about: "Today's values that were mostly other people's over the last 60 days", says: "{bare}, {n} of them mostly other people's"}
  peers:
    peers: {unit: amount, context: true, about: "That day's mean among others in the same role, or in the company if they are under five"}
    peer_z: {unit: change, about: "Today against those peers, in standard deviations"}
