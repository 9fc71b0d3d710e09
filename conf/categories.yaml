# Kinds of web site, as a proxy would class them. A host matches itself and its subdomains.
# Replace a list with your proxy's under `site.categories`.
site:
  categories:
    jobs: [adzuna.com, careerbuilder.com, careerjet.com, craigslist.org, cv-library.co.uk, dice.com,
           flexjobs.com, glassdoor.com, greenhouse.io, hired.com, indeed.com, job-hunt.org, jobs.com,
           jobhuntersbible.com, jobserve.com, jooble.org, lever.co, linkedin.com, linkup.com, monster.com,
           myworkdayjobs.com, naukri.com, reed.co.uk, roberthalf.com, seek.com.au, simplyhired.com,
           snagajob.com, stepstone.de, theladders.com, totaljobs.com, usajobs.gov, wellfound.com, xing.com,
           ziprecruiter.com]
    leaks: [cryptome.org, ddosecrets.com, ghostbin.com, globaleaks.org, hastebin.com, justpaste.it,
            paste.ee, pastebin.com, privatebin.net, publicintelligence.net, rentry.co, securedrop.org,
            wikileaks.org]
    cloud_storage: [4shared.com, box.com, drive.google.com, dropbox.com, file.io, gofile.io, icloud.com,
                    mediafire.com, mega.nz, megaupload.com, onedrive.live.com, pcloud.com, rapidshare.com,
                    sendspace.com, sync.com, transfer.sh, wetransfer.com, yousendit.com]
    hacking: [actualkeylogger.com, ardamax.com, crackstation.net, exploit-db.com, flexispy.com, hak5.org,
              hackforums.net, hashcat.net, keelog.com, keylogger.org, metasploit.com, mspy.com,
              openwall.com, packetstormsecurity.com, refog.com, relytec.com, softactivity.com,
              spectorsoft.com, spyrix.com, spytech-web.com]
    webmail: [fastmail.com, gmail.com, gmx.com, hotmail.com, mail.aol.com, mail.com, mail.google.com,
              mail.ru, mail.yahoo.com, outlook.live.com, proton.me, protonmail.com, tuta.com, zoho.com]
