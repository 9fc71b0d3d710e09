# What an analyst reads for each scenario number in the labels. These are the CERT data set's five.
1:
  name: After-hours leak
  about: Someone new to late hours and USB drives takes up both, and sends data to a leak site.
2:
  name: Theft before leaving
  about: A job hunt, then far more USB use than before, as if to take data to the next employer.
3:
  name: Admin sabotage
  about: An administrator plants a keylogger on a manager's machine, then misuses that account.
4:
  name: Snooping on a colleague
  about: Files are sought out on someone else's machine and mailed home, more often as time goes on.
5:
  name: Cloud upload after layoffs
  about: Company documents go to personal cloud storage from a team that has just been cut.
