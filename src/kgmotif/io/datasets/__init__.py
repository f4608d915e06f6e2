"""Data sets in the layouts that their publishers use. Start reading at `folders`.

listing         the known data sets, with their terms and addresses
download        fetches one into the cache
folders         tells which layout a folder has, and calls its reader
movielens       MovieLens, in its three layouts
kaggle          Kaggle's "The Movies Dataset"
films           what those two readers share
recbole         RecBole's atomic files
recbole_fields  tells what the fields of those files hold
"""
