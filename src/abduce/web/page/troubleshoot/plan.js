export const planOptions = () => ({}); export const planCard = () => false;
