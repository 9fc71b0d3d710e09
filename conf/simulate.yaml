# The simulated company. Rates follow CERT r4.2. A "share" is of all users; a "chance" is for one day at work.

insiders:
  share: 0.07
  mix: {1: 3, 2: 3, 3: 1, 4: 3, 5: 1}  # by scenario, once each scenario has three insiders
  history_days: 21                      # no attack starts earlier, unless that is over a third of the period
  unlisted_host_chance: 0.2             # an insider picks a site that is in no category

# Innocent episodes that resemble an attack, each with the share of users who have one.
look_alikes:
  crunch: 0.06
  job_hunt: 0.07
  backup: 0.05
  quarrel: 0.04
  tool_search: 0.03
  borrowed_desk: 0.06
  work_from_home: 0.06
  cloud_sync: 0.04

staff:
  admins: 0.04
  leavers: 0.085  # besides the insiders
  joiners: 0.03
  team_size: 15
  attendance: 0.99
  weekend_crew: {share: 0.06, chance: 0.75, others_chance: 0.005}
  arrival_hours: {7: 0.45, 8: 0.41, 9: 0.14}
  unlock_chance: 0.26

machines:
  shared: 0.1
  sharers: {share: 0.26, chance: 0.13}
  admin_calls: {by_day: 0.7, by_night: 1.3}

# Groups of users: their share, and the chance that one of them does it on a day.
nights: [{share: 0.05, chance: 0.6}, {share: 0.04, chance: 0.06}]
drives:
  users: [{share: 0.16, chance: 0.92}, {share: 0.03, chance: 0.12}]
  connects: 3.6
  files_per_connect: 2.2

files:
  local_opens: 0.6
  types:
    doc: {share: 0.64, magic: D0-CF-11-E0-A1-B1-1A-E1}
    pdf: {share: 0.2, magic: 25-50-44-46-2D}
    txt: {share: 0.051, magic: 4E-4F-54-45}
    jpg: {share: 0.051, magic: FF-D8}
    zip: {share: 0.051, magic: 50-4B-03-04-14}
    exe: {share: 0.007, magic: 4D-5A-90-00-03-00-00-00}

email:
  sent: 8.1
  received: 6.0
  outside: 0.48
  to_home: 0.03    # of mail that goes outside
  from_home: 0.35  # likewise
  announcements: 0.005  # of mail that stays inside
  cc: 0.385
  bcc: 0.156
  attachments: 0.216
  bytes: 30000
  attachment_bytes: 500000
  providers: [gmail.com, yahoo.com, hotmail.com, aol.com, outlook.com, comcast.net, fastmail.com, gmx.com]

web:
  visits: 82
  downloads: 0.066
  uploads: 0.012
  # Who visits each of the site's categories, and how many pages on such a day.
  categories:
    jobs: {share: 0.6, chance: 0.43, pages: 3}
    webmail: {share: 0.4, chance: 0.5, pages: 3}
    cloud_storage: {share: 0.2, chance: 0.25, pages: 3}
    hacking: {share: 0.03, chance: 0.05, pages: 2}
    leaks: {share: 0.04, chance: 0.03, pages: 2}
  other_categories: {share: 0.3, chance: 0.2, pages: 3}
  admin_hacking_chance: 0.15
  popular: [google.com, wikipedia.org, bing.com, cnn.com, bbc.co.uk, nytimes.com, weather.com, amazon.com,
    ebay.com, espn.com, reuters.com, microsoft.com, apple.com, imdb.com, yelp.com, tripadvisor.com, npr.org,
    stackoverflow.com, bloomberg.com, forbes.com, usps.com, fedex.com, expedia.com, zillow.com, webmd.com,
    cnet.com, wired.com, target.com, walmart.com, adobe.com, ieee.org, nasa.gov, allrecipes.com, etsy.com]

# Largest first: a small company has only the first few. Administrators have a department of their own.
administration: {unit: Operations, name: InformationTechnology, lead: ITManager, roles: [ITAdmin]}
departments:
  - {unit: Manufacturing, name: Assembly, share: 20, lead: AssemblySupervisor, roles: [ProductionLineWorker]}
  - {unit: Commercial, name: FieldService, share: 17, lead: Manager, roles: [Technician]}
  - {unit: Commercial, name: Sales, share: 16, lead: Director, roles: [Salesman]}
  - {unit: Engineering, name: Software, share: 12, lead: Manager,
     roles: [SoftwareEngineer, ComputerProgrammer, ComputerScientist, TestEngineer, WebDeveloper]}
  - {unit: Engineering, name: Hardware, share: 11, lead: ChiefEngineer,
     roles: [ElectricalEngineer, MechanicalEngineer, SystemsEngineer, MaterialsEngineer, HardwareEngineer,
             IndustrialEngineer]}
  - {unit: Engineering, name: Research, share: 10, lead: LabManager,
     roles: [Scientist, Mathematician, Physicist, Statistician, Chemist]}
  - {unit: Operations, name: Offices, share: 6, lead: Manager,
     roles: [AdministrativeAssistant, SecurityGuard, Receptionist, Librarian, TechnicalWriter]}
  - {unit: Operations, name: Personnel, share: 2, lead: VicePresident,
     roles: [HumanResourceSpecialist, Recruiter, TechnicalTrainer, Nurse]}
  - {unit: Operations, name: Finance, share: 2, lead: VicePresident,
     roles: [Accountant, FinancialAnalyst, PurchasingClerk, Attorney, Auditor]}

# Lists of words, separated by spaces.
given_names: >-
  Aaron Abigail Adrian Aisha Alan Amara Andre Anita Arjun Beatrice Boris Brenda Bruno Camila Carl Celia Chen
  Clara Colin Dalia Daniel Denise Diego Edith Elena Emil Esther Farid Felix Fiona Gemma Gordon Greta Hana
  Harold Hugo Imani Ingrid Ivan Jamal Janet Jonas Julia Karim Keiko Kevin Laura Leon Lucia Malik Marta Miles
  Nadia Neil Nora Olga Omar Oscar Paula Pedro Priya Quentin Rafael Rita Rosa Samir Sofia Stefan Tara Theo Uma
  Victor Vera Walter Wendy Xavier Yara Yusuf Zane Zoe
family_names: >-
  Abbott Acosta Adeyemi Alvarez Baker Banerjee Becker Bishop Brandt Campos Carver Chang Conway Dalton Diaz
  Doyle Dubois Eaton Ellison Farrell Fischer Fontaine Garner Gomez Gupta Hale Hansen Hoang Ibarra Ito Jansen
  Joshi Keller Khan Kowalski Lambert Larsen Lindgren Lopez Marsh Mendez Moreau Murray Nakamura Nolan Novak
  Okafor Olsen Ortiz Park Patel Petrov Quinn Ramos Reyes Rossi Sandoval Sato Schultz Silva Sutton Tanaka
  Thornton Torres Ueda Underwood Vance Vargas Walsh Weber Whitaker Wong Xu Yates Yilmaz Young Zamora Zhang
words:
  plain: >-
    about account across address after agenda airport almost already annual answer apple april archive area
    around article autumn average balance basket battery before between bicycle board border bottle branch
    bread bridge budget building button cable calendar camera canal carbon castle centre change channel
    chapter circle city climate coast coffee column company contract copper corner cotton council country
    course current customer data delivery design detail device district document draft during early eastern
    edition engine estimate evening example factory family field figure final floor forest format friday
    from garden general glass ground group harbour history hotel island journal kitchen language later layer
    letter level library light local machine manual market material measure meeting member metal method
    middle minute model monday month morning mountain museum music network northern notice ocean office
    order other paper parcel people period picture planet plant policy power price process product project
    quarter question radio railway record region report result review river road sample schedule school
    season second section series service several signal silver source southern spring square station stone
    street study summer supply surface system table team theory there ticket timber today tower travel
    under unit valley version village volume water weather week western window winter with year
    the and for that this was are has will into
  warm: >-
    thanks good great glad pleased helpful excellent welcome enjoy happy appreciate agree success improve
    nice support confident wonderful proud perfect benefit useful kind hope
  upset: >-
    angry unfair ignored tired complain blame fault terrible frustrated bad problem fail worried wrong
    upset stress disappointed useless hate mistake annoyed suffer threat outraged
  career: >-
    resume salary interview position experience skills opportunity recruiter hiring benefits degree
    relocation career offer apply references qualified talent
