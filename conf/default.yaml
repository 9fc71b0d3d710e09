# Every setting, with its default. Override them with --config FILE or --set KEY=VALUE.

site: # These defaults fit the CERT data set.
  timezone: UTC # Times with no offset are taken to be in this zone; others are moved into it.
  mail_domains: [dtaa.com] # The company's own. Subdomains count.
  working_hours: [7, 19] # From the first hour up to the second. [22, 6] is a night shift.
  weekend: [saturday, sunday] # The weekdays that are days off.
  # Other days off. The gate does not check their volume.
  holidays: [2010-04-02, 2010-05-31, 2010-07-05, 2010-09-06, 2010-11-25, 2010-11-26,
             2010-12-23, 2010-12-24, 2010-12-31, 2011-04-22]
  holiday_country: null # An ISO code such as US or DE-BY adds that public calendar.
  # `categories` maps a kind of web site to its hosts. The defaults are in categories.yaml.

logs:
  encoding: utf-8 # Of the files, as Python names it.
  date_order: month-first # Or day-first. Applies to dates such as 01/02/2010.
  files: {} # More file names for a source: {http: ["proxy-*.csv"]}
  columns: {} # Our column to yours, by source: {logon: {user: Account}}
  activities: {} # Your word to ours, by source: {logon: {"4624": logon}}
  max_line_bytes: 1048576 # A longer line is rejected.
  max_recipients: 10000 # A message with more is rejected.
  max_rejected_share: 0.2 # Of one file's lines.
  split_bytes: 67108864 # A plain file is parsed in parallel, in pieces of this size.

quality:
  min_users: 20 # A source is expected on a weekday when this many users usually produce it.
  min_volume_share: 0.25 # Of that weekday's usual volume.
  max_rejected_share: 0.02 # Of a delivery's lines, over the usual share.
  max_drift: 0.25 # Population stability index of a feature against the promoted model.

augment:
  trials: {ctgan: 6} # Hyperopt's, by method. Trial one is the defaults, and one is the default.
  rows: 1500 # Synthetic attacks a method.
  params: {} # By method: {spcagan: {batch_size: 128}}

train:
  features: default # Or paper.
  # A candidate is a detector, alone or after an augmenter (hybrid+spcagan).
  # The stack of all but `trees`, the control, competes too.
  candidates: [trees, forest, hybrid+spcagan, aerl+ctgan]
  params: {} # By detector: {trees: {leaves: 15}}
  folds: 5 # How many groups of users are held out in turn.
  max_benign_rows: 100000 # More are sampled and weighted.
  min_insiders: 5 # With fewer confirmed by analysts, the model stays unsupervised.
  prevalence: 0.00292 # The share of user-days taken to be attacks. This is CERT r4.2's; null is the labels' own.
  seed: 0 # For the folds, the sample, the generators and the detectors.

alerts:
  daily_budget: 10 # New cases a day, at most.
  min_risk: 25 # No case opens below this risk.
  half_life_days: 7 # How fast risk decays.
  quiet_days: 14 # A case ends after this many days with nothing new.

privacy:
  pseudonyms: true # False shows real ids, names and paths.
  key_file: ~/.config/molehunt/key # Used when MOLEHUNT_KEY is not set.

retention:
  days: null # `maintain` deletes what is older. Null keeps everything.
  old_file_hours: 168 # How long replaced Delta files stay, for readers that are still running.

spark: # Whatever spark-submit or the platform has set comes first.
  driver_memory: 8g # The JVM's heap, when molehunt starts Spark itself.
  repository: null # A Maven mirror's URL. Delta's jars are fetched once, by default from Maven Central.
  jars: ~/.cache/molehunt/jars # Where they are kept. Fill it by hand if there is no network.
  conf: {} # Any Spark property.
