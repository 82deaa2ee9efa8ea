// The API's report on an upload of pictures. Its side is in studies/api/images.py.

interface UploadedTable {
  name: string;
  draft: string | null;
  message: string;
}

interface UploadReport {
  added: number;
  duplicates: number;
  restored: number;
  rejected: { name: string; reason: string }[];
  duplicate_files: { name: string; same_as: string; note?: string }[];
  unmatched: { name: string; candidates: string[] }[];
  renamed: { name: string; image: string }[];
  passed_over: { name: string }[];
  tables: UploadedTable[];
  jobs: object[];
}
